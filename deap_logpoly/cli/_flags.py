"""The flag that stands for each of the library's arguments in a message."""

import shlex
from typing import Any

_FLAGS = {
    "forbidden_inputs": "--ignore",
    "missing_marks": "--missing",
    "special_values": "--special",
    "PolynomialRegressor": "--task regression",
    "the type category": "--categorical",
}
"""Any other argument has the flag of its own name."""


def as_flag(name: str, value: Any) -> str:
    """Spell an argument, and its value if there is one, as it is typed in a shell."""
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if value is None:
        return flag
    if isinstance(value, dict):
        pairs = (f"{column}={','.join(map(str, values))}" for column, values in value.items())
        return " ".join(f"{flag} {shlex.quote(pair)}" for pair in pairs)
    if isinstance(value, list):
        # Without the equals sign, a value such as -999 would be taken for a flag.
        return " ".join(f"{flag}={shlex.quote(item)}" for item in value)
    return f"{flag} {shlex.quote(str(value))}"
