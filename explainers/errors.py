"""The errors that users are meant to read."""

from typing import Any


class Refusal(ValueError):
    """Something cannot be done as asked. The message says why, in the user's own terms."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle without calling `__init__`, whose parameters differ between subclasses."""
        return ValueError.__new__, (type(self), *self.args), vars(self)


class Unavailable(Refusal):
    """The request was fine, but something that it needs is away. Trying again may work."""


class SettingError(Refusal):
    """Changing `setting` would settle it. A command adds its option; a page has its control."""

    def __init__(self, message: str, setting: str = "") -> None:
        super().__init__(message)
        self.setting = setting
