"""Telling the statistical formats by their first bytes."""

import re

SIGNATURE_LENGTH = 512
_SIGNATURES = {
    "sav": re.compile(rb"\$FL[23]"),
    "por": re.compile(rb".{0,200}SPSS PORT FILE.{300,450}S\s*P\s*S\s*S\s*P\s*O\s*R\s*T", re.DOTALL),
    # Before Stata 13: the format's number, the byte order and the file type.
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "sas7bdat": re.compile(rb"\x00{12}\xc2\xea\x81\x60"),
    "sas7bcat": re.compile(rb"\x00{12}\xc2\xea\x81\x63"),
    "xport": re.compile(rb"HEADER RECORD\*{7}LIB"),
}


def detect_statistical_format(data: bytes) -> str | None:
    """Return the format's name in pyreadstat, or None for any other file."""
    start = data[:SIGNATURE_LENGTH]
    return next((name for name, pattern in _SIGNATURES.items() if pattern.match(start)), None)
