"""Comparing what people type, whatever its case, spacing and dashes."""

import re
import unicodedata
from collections.abc import Iterable

_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012–—−", "-")
    | dict.fromkeys("\u200b\ufeff", "")
    | {"≤": "<=", "≥": ">="}
)
_UNKNOWN = frozenset(
    {"", "?", "??", ".", "-", "--", "---", "...", "na", "n/a", "n.a.", "n.a", "#n/a", "<na>"}
    | {"nan", "nat", "null", "\\n", "none", "nd", "n/d", "nk", "n/k", "unk", "unknown", "missing"}
    | {"blank(s)", "notavailable", "notapplicable", "notassessed", "notdetermined", "notdone"}
    | {"notevaluated", "notknown", "notperformed", "notrecorded", "notreported", "notstated"}
    | {"nottested", "pending", "discrepancy", "'--", "tx", "nx", "gx", "ptx", "pnx", "cnx", "ctx"}
)
_MISSING_CODE = re.compile(r"\.[a-z_]|#null!", re.IGNORECASE)
_YES_NO = dict.fromkeys(("1", "yes", "y", "true", "t"), True) | dict.fromkeys(
    ("0", "no", "n", "false", "f"), False
)
_WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)[.,]0{1,2}")
_SPACE_UNLESS_IN_NUMBER = re.compile(r"(?<!\d) | (?!\d)")
_WORD = re.compile(r"[^\W_]+")


def plain(text: str) -> str:
    """Lower case, with ordinary spaces, digits and dashes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    # Spreadsheets keep a cell as text with a leading apostrophe.
    return text.strip().removeprefix("'").casefold()


def value_key(text: str) -> str:
    """Equal for two spellings of one value, such as "4 – 9" and "4-9", or "3.0" and "3"."""
    words = plain(text).replace("_", " ").split()
    key = words[0] if len(words) == 1 else _SPACE_UNLESS_IN_NUMBER.sub("", " ".join(words))
    whole = _WHOLE_WITH_ZEROS.fullmatch(key)
    return whole[1] if whole else key


def header_words(text: str) -> list[str]:
    return _WORD.findall(plain(text).replace("%", " percent "))


def header_key(text: str) -> str:
    """Equal for "Tumour size", "TUMOUR_SIZE" and "tumourSize"."""
    return "".join(header_words(text))


def is_missing_code(text: str) -> bool:
    """Whether `text` is a statistics package's missing value: `.a`, `.M` or `#NULL!`."""
    return _MISSING_CODE.fullmatch(text) is not None


def means_unknown(text: str) -> bool:
    return value_key(text).strip("[]") in _UNKNOWN or is_missing_code(text)


def yes_or_no(text: str) -> bool | None:
    return _YES_NO.get(value_key(text))


def encodable(text: str) -> str:
    """A JSON escape can name half of a character, which nothing can print or store."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def shortened(text: str, length: int = 60) -> str:
    text = " ".join(encodable(text[: 4 * length]).split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def quoted(text: str) -> str:
    return f"“{shortened(text)}”"


def listed(items: Iterable[object], last: str = "and", most: int = 12) -> str:
    """Such as "a, b and c", or "a, b and 40 more"."""
    words = [str(item) for item in items]
    if len(words) > most:
        return f"{', '.join(words[:most])} {last} {len(words) - most:,} more"
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
