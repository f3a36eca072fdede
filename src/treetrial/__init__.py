"""treetrial puts tree models on trial."""

from importlib import import_module

# They are imported at first use, so that importing the package is instant.
_MODULES = {"InputError": "errors", "load": "api.serving", "run": "api.running"}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'treetrial' has no attribute {name!r}")
    return getattr(import_module(f"treetrial.{_MODULES[name]}"), name)
