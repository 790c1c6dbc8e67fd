"""The `ime` command. Each module here that has a `command` is one of its subcommands.

Modules import the library inside their functions, so that `ime --help` answers at once.
"""

import gc
import os
import pkgutil
from importlib import import_module
from typing import Any

import click

from explainers.errors import Refusal

# Python's default of 700 spends much of each start, and of a long list, on collecting nothing.
YOUNG_OBJECTS = 100_000


class PlainRefusals(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            raise click.ClickException(str(refusal)) from None
        except BrokenPipeError:
            raise  # click ends quietly on `ime ... | head`
        except OSError as error:
            where = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{where}") from None


@click.group(cls=PlainRefusals, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ime-dashboard")
def main() -> None:
    """Explain a model's predictions with IME, and study whether experts agree."""
    gc.set_threshold(YOUNG_OBJECTS)
    # Otherwise the helper processes of multiprocessing import from the working directory.
    if "PYTHONSAFEPATH" not in os.environ:
        os.environ["PYTHONSAFEPATH"] = "1"
        click.get_current_context().call_on_close(lambda: os.environ.pop("PYTHONSAFEPATH"))


for _module in pkgutil.iter_modules(__path__):
    if _command := getattr(import_module(f"{__name__}.{_module.name}"), "command", None):
        main.add_command(_command)
