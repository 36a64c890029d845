"""Running a command, and turning any refusal into one line and an exit code."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence

from .. import __version__
from . import _demo, _export, _fit, _predict, _refit, _validate
from ._flags import as_flag
from ._output import INTERRUPTED, tell


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line. The exit code is 1 for bad input, 2 for bad usage, 130 for Ctrl-C."""
    parser = argparse.ArgumentParser(
        prog="deap-logpoly", description="Find, defend and deploy a short formula."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in {
        "demo": _demo,
        "fit": _fit,
        "validate": _validate,
        "refit": _refit,
        "predict": _predict,
        "export": _export,
    }.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        from ..tables import arguments_spelt_by

        with warnings.catch_warnings(), arguments_spelt_by(as_flag):
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            code = arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        tell("deap-logpoly: interrupted")
        return INTERRUPTED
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
    return code
