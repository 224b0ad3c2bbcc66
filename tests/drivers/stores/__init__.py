"""Each store: its server, its tables, and reading them back without the library."""

import importlib
import pkgutil


def find_store(name):
    """The class whose name this is in lower case."""
    for module in pkgutil.iter_modules(__path__):
        for key, value in vars(importlib.import_module(f".{module.name}", __name__)).items():
            if key.lower() == name and hasattr(value, "destination"):
                return value
    raise SystemExit(f"there is no store {name}")
