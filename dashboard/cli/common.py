"""What the commands share: options, progress and printing."""

import csv
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dashboard.settings import SAMPLE_DATA, Settings
from explainers.progress import Progress

if TYPE_CHECKING:
    from dashboard.db.database import Database
    from explainers.models.catalogue import Catalogue
    from explainers.service import Service

QUIET_SECONDS = 1
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def format_option[Command: Callable[..., Any]](*formats: str) -> Callable[[Command], Command]:
    """`--format`, passed as `output_format`; the first is the default."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats),
        default=formats[0],
        show_default=True,
    )


def comma_list(text: str) -> list[str]:
    """Read as CSV, so that a name with a comma can be quoted."""
    cells = next(csv.reader([" ".join(text.split())], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def file_bytes(path: Path) -> bytes:
    """At most one byte over the reader's limit, which is enough for it to refuse the file."""
    from explainers.cohorts.files.limits import MOST_BYTES

    with path.open("rb") as file:
        return file.read(MOST_BYTES + 1)


def write_private(path: Path, *pieces: bytes) -> None:
    """Results hold patients' values, so a new file is for its owner alone."""
    path.touch(mode=0o600)
    with path.open("wb") as file:
        file.writelines(pieces)


def open_service() -> Service:
    from explainers.service import Service

    settings = Settings.from_environment()
    settings.make_home()
    return Service(settings.models_folder, SAMPLE_DATA)


def open_catalogue() -> Catalogue:
    """Far quicker to import than the service."""
    from explainers.models.catalogue import Catalogue

    return Catalogue(Settings.from_environment().models_folder, SAMPLE_DATA)


def open_database(allow_read_only: bool = False) -> Database:
    """Commands that only read pass `allow_read_only`, to work on a full or read-only disk."""
    from dashboard.db.database import Database

    database = Database(Settings.from_environment(), allow_read_only)
    click.get_current_context().call_on_close(database.close)
    return database


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, or else a line for each step, once the work has taken a while."""
    if not sys.stderr.isatty():
        yield _step_lines()
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar:30}| {elapsed}"
    with tqdm(
        total=1.0, bar_format=layout, leave=False, delay=QUIET_SECONDS, mininterval=0.5, miniters=0
    ) as bar:

        def report(done: float, step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(min(done, 1.0) - bar.n)

        yield report


def _step_lines() -> Progress:
    start, told = time.monotonic(), set()

    def report(done: float, step: str) -> None:
        if step not in told and done < 1 and time.monotonic() - start > QUIET_SECONDS:
            told.add(step)
            tell(f"{step} ({done:.0%})")

    return report


def tell(message: str) -> None:
    """Say something to the person, not to the program that reads standard output."""
    click.echo(printable(message), err=True)


def printable(text: str) -> str:
    """Users' text must not reach the terminal as control codes."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def table_text(rows: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> str:
    from tabulate import tabulate

    # Without disable_numparse the id "007" would print as 7.
    style = "simple" if headers else "plain"
    return printable(tabulate(list(rows), headers, tablefmt=style, disable_numparse=True))


def json_text(document: object) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False)
