"""How probabilities are written for people."""


def in_hundred(probability: float) -> str:
    """Never a bare 0 or 100, which would claim a certainty that no cohort gives."""
    count = round(100 * probability)
    return {0: "<1", 100: ">99"}.get(count, str(count))


def percent(probability: float) -> str:
    return f"{in_hundred(probability)}%"


def direction(difference: float) -> str:
    """The style for a figure that `points` has written."""
    return {"+": "raises", "−": "lowers"}.get(points(difference)[0], "")


def points(difference: float) -> str:
    """Percentage points with their sign: 0.22 is "+22.0"."""
    rounded = round(100 * difference, 1)
    return f"{rounded:+.1f}".replace("-", "−") if rounded else "0.0"
