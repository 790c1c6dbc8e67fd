"""Telling when two spellings in an imported table name the same rater, case or feature."""

import re

from explainers.cohorts.text import listed, plain, quoted

MAX_LISTED_SPELLINGS = 5

_PREFIXES = {
    "rater": re.compile(r"^(?:rater|dr|prof)(?:[ ._#-]+|(?=\d))(?=.)"),
    "case": re.compile(r"^(?:case|patient)[ ._#-]*(?=\d)"),
}
_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]0{1,2}$")
_TOKEN = re.compile(r"(\d+)|[^\d\s._,#'’-]")


class LabelIndex:
    """Numbers labels in order of appearance, ignoring case, separators and number formatting."""

    def __init__(self, noun: str) -> None:
        self.labels: list[str] = []  # the first spelling of each
        self._noun = noun
        self._index_by_key: dict[tuple[str, ...], int] = {}
        self._index_by_spelling: dict[str, int] = {}

    def get_index(self, spelling: str) -> int:
        if spelling not in self._index_by_spelling:
            index = self._index_by_key.setdefault(self._build_key(spelling), len(self.labels))
            if index == len(self.labels):
                self.labels.append(spelling)
            self._index_by_spelling[spelling] = index
        return self._index_by_spelling[spelling]

    def describe_merges(self) -> list[str]:
        merges = [
            f"{quoted(spelling)} as {quoted(self.labels[index])}"
            for spelling, index in self._index_by_spelling.items()
            if spelling != self.labels[index]
        ]
        notice = f"Read as the same {self._noun}: {listed(merges, most=MAX_LISTED_SPELLINGS)}."
        return [notice] if merges else []

    def _build_key(self, spelling: str) -> tuple[str, ...]:
        text = _ZERO_DECIMALS.sub("", plain(spelling))
        if prefix := _PREFIXES.get(self._noun):
            text = prefix.sub("", text)
        tokens = (it[1].lstrip("0") or "0" if it[1] else it[0] for it in _TOKEN.finditer(text))
        return tuple(tokens) or (text,)
