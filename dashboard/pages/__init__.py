"""One page a module or folder. Each has `PAGES`, and `register(app, workspace)` for callbacks."""

import pkgutil
from importlib import import_module
from types import ModuleType


def page_modules() -> list[ModuleType]:
    return [import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
