"""Users' text may hold characters that their locale does not."""

import os
import sys
from io import TextIOWrapper


def restart_in_utf8() -> None:
    """Under an ASCII locale, Python can neither read an accent in an argument nor open one in a path."""
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})


def escape_unprintable() -> None:
    """Print what the terminal cannot encode as an escape, as standard error already does."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
