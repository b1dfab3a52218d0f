"""Package attributes that are imported on first use, so that `--help` does not wait for numba."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_attributes(package: str, **modules: str) -> Callable[[str], Any]:
    """A `__getattr__` for a package. Each keyword is a module, and its value the names that it provides."""
    homes = {name: f"{package}.{module}" for module, names in modules.items() for name in names.split()}

    def attribute(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return attribute
