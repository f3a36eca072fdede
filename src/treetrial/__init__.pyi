from treetrial.api.running import run
from treetrial.api.serving import load
from treetrial.errors import InputError

__all__ = ["InputError", "load", "run"]
