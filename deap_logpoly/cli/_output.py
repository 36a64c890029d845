"""What the commands print, and where they write."""

import sys
import tempfile
from pathlib import Path

INTERRUPTED = 130


def check_writable(out: Path) -> None:
    """Raise `ValueError` now if the files could not be written after the work."""
    existing = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ValueError(f"Cannot write to the folder {out}: {error.strerror}.") from None


def tell(*messages: str) -> None:
    """Print to standard error, which keeps standard output for the result."""
    for message in messages:
        print(message, file=sys.stderr)
