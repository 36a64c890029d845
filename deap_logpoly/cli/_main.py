"""Running a command, and turning any refusal into one line and an exit code."""

import argparse
import os
import shlex
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from ._output import INTERRUPTED, tell
from ._parser import make_parser

_FLAGS = {
    "forbidden_inputs": "--ignore",
    "missing_marks": "--missing",
    "special_values": "--special",
    "PolynomialRegressor": "--task regression",
    "the type category": "--categorical",
}
"""What stands for the library's arguments in a message. Any other has the flag of its own name."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line. The exit code is 1 for bad input, 2 for bad usage, 130 if stopped."""
    arguments = make_parser().parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        from ..tables import arguments_spelt_by

        with warnings.catch_warnings(), arguments_spelt_by(_as_flag), _sigterm_as_ctrl_c():
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            code = import_module(f"._{arguments.command}", __package__).run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except ChildProcessError as error:
        tell(f"deap-logpoly: error: {error}{_how_to_resume(arguments)}")
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, TypeError, OSError, MemoryError) as error:
        message = str(error) or "out of memory"
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        tell(f"deap-logpoly: error: {message}")
        return 1
    if code == INTERRUPTED:
        tell(f"deap-logpoly: interrupted.{_how_to_resume(arguments)}")
    return code


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    """Let SIGTERM stop the workers and keep the results. Left alone, it ends only this process."""
    if threading.current_thread() is not threading.main_thread():  # No other may set a handler.
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _how_to_resume(arguments: argparse.Namespace) -> str:
    if "checkpoint" not in arguments:
        return ""
    if arguments.checkpoint:
        return f" Run the same command again to resume from the checkpoint {arguments.checkpoint}."
    return " Run it again with --checkpoint FILE, and it can resume after another stop."


def _as_flag(name: str, value: Any) -> str:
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
