"""Where things are kept, as the environment says."""

import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self
from urllib.parse import quote

from platformdirs import user_data_path

DEFAULT_PORT = 8050
SAMPLE_DATA = Path(str(files("dashboard.sample_data")))
ASSETS = Path(str(files("dashboard.assets")))


def sqlite_address(path: Path) -> str:
    """SQLAlchemy would decode a % in the path, and end it at a question mark."""
    return f"sqlite:///{quote(str(path))}"


@dataclass(frozen=True)
class Settings:
    home: Path
    database_url: str | None = None  # None: SQLite in the home folder
    cache_url: str | None = None  # None: this process's memory
    public_url: str | None = None  # None: this machine only

    @classmethod
    def from_environment(cls) -> Self:
        home = os.environ.get("IME_HOME") or user_data_path("ime-dashboard", appauthor=False)
        return cls(
            home=Path(home).expanduser().resolve(),
            database_url=os.environ.get("IME_DATABASE_URL") or None,
            cache_url=os.environ.get("IME_CACHE_URL") or None,
            public_url=os.environ.get("IME_PUBLIC_URL", "").rstrip("/") or None,
        )

    @property
    def models_folder(self) -> Path:
        return self.home / "models"

    @property
    def sqlite_path(self) -> Path:
        return self.home / "ime.sqlite"

    @property
    def database(self) -> str:
        return self.database_url or sqlite_address(self.sqlite_path)

    def make_home(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
