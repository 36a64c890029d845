"""What the commands print, and where they write."""

import sys
import tempfile
from pathlib import Path
from typing import Any

INTERRUPTED = 130


def check_writable(out: Path) -> None:
    """Raise `ValueError` now if the files could not be written after the work."""
    existing = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ValueError(f"Cannot write to the folder {out}: {error.strerror}.") from None


def tell(message: str) -> None:
    """Print to standard error, which keeps standard output for the result."""
    print(message, file=sys.stderr)


def tell_about_reference(model: Any) -> None:
    """Say so if a model's reasons are not measured from a typical row."""
    from ..model import OLD_REFERENCE

    if model.profile is None and any(variable.text for variable in model.variables):
        tell(OLD_REFERENCE)


def front_text(table: Any) -> str:
    """Print a `front_table` with the chosen row marked."""
    shown = table.drop(columns=["formula", "chosen"])
    shown = shown.rename(columns=_heading)
    shown[""] = ["<- chosen" if chosen else "" for chosen in table["chosen"]]
    text = shown.to_string(
        index=False, float_format="{:.3f}".format, formatters={"criterion": "{:.1f}".format}
    )
    return "\n".join(line.rstrip() for line in text.splitlines())


def _heading(name: str) -> str:
    """Turn a name such as ``held_out_auc`` into ``held-out AUC``."""
    rows, _, measure = name.rpartition("_")
    return f"{rows.replace('_', '-')} {measure.upper()}" if rows else name
