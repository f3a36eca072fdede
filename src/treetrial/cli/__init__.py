"""The `treetrial` command."""

from treetrial.cli.main import main

__all__ = ["main"]
