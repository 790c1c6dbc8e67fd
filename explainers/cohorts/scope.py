"""Who a model is not for, declared in its schema and checked against a file's other columns."""

import fnmatch
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice, pairwise
from typing import Self, override

import pydantic

from explainers.cohorts.fields import Context, Field, OutOfScopeError, Value
from explainers.cohorts.scales import Declared
from explainers.cohorts.text import (
    header_key,
    header_words,
    listed,
    means_unknown,
    quoted,
    value_key,
)
from explainers.errors import Refusal

MAX_SEARCHED_CHARACTERS = 300
MAX_SAMPLED_VALUES = 30
_LATER_TIME = re.compile(r"relaps\w*|recur\w*|progression|followup|fu|death")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")


def compile_globs(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(glob.casefold()) for glob in globs) or "(?!)")


def split_tokens(text: str) -> list[str]:
    """Return the words of `text`, and each adjacent pair joined: "in situ" also gives "insitu"."""
    words = header_words(_CAMEL_CASE_BOUNDARY.sub(" ", text[:MAX_SEARCHED_CHARACTERS]))
    return [*words, *map("".join, pairwise(words))]


def describes_later_time(header_tokens: Collection[str]) -> bool:
    """True for a header such as "Stage at relapse", which says nothing of the scope."""
    return any(map(_LATER_TIME.fullmatch, header_tokens))


class KeywordRule(Declared):
    """A cell has `level` if one of its tokens matches one of the glob patterns in `keywords`.

    A token that matches one in `unless` disables the rule.
    """

    level: str
    keywords: tuple[str, ...]
    unless: tuple[str, ...] = ()

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        return compile_globs(self.keywords), compile_globs(self.unless)

    def matches_tokens(self, tokens: Collection[str]) -> bool:
        keywords, exceptions = self._patterns
        return any(map(keywords.match, tokens)) and not any(map(exceptions.match, tokens))


class ScopeCriterion(Field):
    """A column that is read like a field, not for the model but to exclude patients."""

    excluded: dict[str, str]  # level -> the reason, as a sentence
    # Glob patterns for a token of the header. "mets dx" needs a token for each of its two.
    header_keywords: tuple[str, ...] = ()
    ignored_header_keywords: tuple[str, ...] = ()  # these override `header_keywords`
    content_patterns: tuple[str, ...] = ()  # globs for whole cells that identify the column
    # Other headers too, but in a cohort they may describe follow-up, so a "yes" is asked about.
    follow_up_aliases: tuple[str, ...] = ()
    rules: tuple[KeywordRule, ...] = ()  # tried in order, after the levels and spellings
    default: str | None = None  # the level of any other text; without it, such text is unread

    @pydantic.model_validator(mode="after")
    def _check_levels(self) -> Self:
        named = {*self.excluded, *(rule.level for rule in self.rules), self.default}
        if undeclared := named - {None, *self.levels}:
            names = listed(sorted(quoted(str(level)) for level in undeclared))
            raise ValueError(f"{names} is not among the levels")
        return self

    @cached_property
    def header_keys(self) -> frozenset[str]:
        return frozenset(
            map(header_key, (self.name, self.label, *self.aliases, *self.follow_up_aliases))
        )

    @cached_property
    def _header_patterns(self) -> list[list[re.Pattern[str]]]:
        return [[compile_globs([glob]) for glob in item.split()] for item in self.header_keywords]

    @cached_property
    def _ignored_header_pattern(self) -> re.Pattern[str]:
        return compile_globs(self.ignored_header_keywords)

    @cached_property
    def _content_pattern(self) -> re.Pattern[str]:
        return compile_globs(self.content_patterns)

    def has_header_keyword(self, tokens: Collection[str]) -> bool:
        return any(
            all(any(map(pattern.match, tokens)) for pattern in patterns)
            for patterns in self._header_patterns
        ) and not self.ignores_header(tokens)

    def ignores_header(self, tokens: Collection[str]) -> bool:
        return any(map(self._ignored_header_pattern.match, tokens))

    def matches_content(self, value_keys: Collection[str]) -> bool:
        """Whether at least half of a column's distinct `value_keys` match `content_patterns`.

        A single letter means many things, so there must then be several values, which all match.
        """
        matches = [key for key in value_keys if self._content_pattern.match(key)]
        match_count = len(matches)
        if all(len(key) == 1 for key in matches):
            return 1 < match_count == len(value_keys)
        return 0 < len(value_keys) <= 2 * match_count

    def may_describe_follow_up(self, header: str, text: str) -> bool:
        """Whether `text` is only a flag, under a header that does not say when it applied."""
        is_flag = text not in self.levels and self.spelled(text) is not None
        return is_flag and header_key(header) in map(header_key, self.follow_up_aliases)

    def create_error(self, text: str, header: str, level: str) -> OutOfScopeError:
        return OutOfScopeError(
            f"{self.excluded[level]} The column {quoted(header)} has {quoted(text)}."
        )

    @override
    def _value(self, text: str, context: Context) -> Value:
        if level := self.spelled(text):
            return Value(level)
        if means_unknown(text) or self.is_unknown_code(text):
            return Value(None)
        tokens = split_tokens(text)
        matching = (rule.level for rule in self.rules if rule.matches_tokens(tokens))
        if level := next(matching, self.default):
            return Value(level)
        reasons = " ".join(dict.fromkeys(self.excluded.values()))
        raise Refusal(
            f"is not understood, so the scope cannot be checked. {reasons} {self._expected()}"
        )


def detect_criterion(
    criteria: Iterable[ScopeCriterion], header: str, cells: Iterable[str]
) -> ScopeCriterion | None:
    """Identify a column by its cells, since a header may be in any language."""
    tokens = split_tokens(header)
    if describes_later_time(tokens):
        return None
    distinct = islice(dict.fromkeys(cells), MAX_SAMPLED_VALUES)
    sample = (cell[:MAX_SEARCHED_CHARACTERS] for cell in distinct)
    value_keys = {value_key(cell) for cell in sample if not means_unknown(cell)}
    return next(
        (
            item
            for item in criteria
            if not item.ignores_header(tokens) and item.matches_content(value_keys)
        ),
        None,
    )
