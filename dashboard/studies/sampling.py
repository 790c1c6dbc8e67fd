"""Which patients become a study's cases."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from explainers.errors import Refusal
from explainers.explained import Outcome

# Pairs of outcome and predicted outcome.
KINDS = ((True, True), (False, False), (True, False), (False, True))


@dataclass(frozen=True)
class Candidate:
    place: int  # among the records
    kind: tuple[bool, bool]
    values: Hashable


def balanced_sample(
    candidates: Sequence[Candidate], count: int, words: Outcome, rng: np.random.Generator
) -> list[Candidate]:
    """Equally many of each kind, in random order. Any remainder goes to the commonest kinds."""
    pools = sorted(_pools(candidates, rng).items(), key=lambda item: -len(item[1]))
    chosen = []
    for rank, (kind, pool) in enumerate(pools):
        needed = count // len(KINDS) + (rank < count % len(KINDS))
        if len(pool) < needed:
            fewest = len(pools[-1][1])
            most = sum(min(len(other), fewest + 1) for _, other in pools)
            raise Refusal(_too_few(kind, len(pool), needed, count, most, words))
        chosen += pool[:needed]
    return [chosen[place] for place in rng.permutation(count)]


def decoy_sample(
    candidates: Sequence[Candidate], real: Sequence[Candidate], count: int, rng: np.random.Generator
) -> list[Candidate]:
    """Other patients, as balanced as they allow. The twin of a real case would give itself away."""
    taken = {candidate.values for candidate in real}
    pools = _pools([candidate for candidate in candidates if candidate.values not in taken], rng)
    in_turn = [candidate for candidate in chain(*zip_longest(*pools.values())) if candidate]
    if len(in_turn) < count:
        raise Refusal(
            f"Only {len(in_turn)} held-out patients are left for decoys, not {count}. "
            "Ask for fewer decoys or fewer cases."
        )
    return in_turn[:count]


def _pools(
    candidates: Sequence[Candidate], rng: np.random.Generator
) -> dict[tuple[bool, bool], list[Candidate]]:
    """Shuffled, except that repeated values come last: they would show the same bars again."""
    seen = set()
    first: list[Candidate] = []
    repeats: list[Candidate] = []
    for place in rng.permutation(len(candidates)):
        candidate = candidates[place]
        (repeats if candidate.values in seen else first).append(candidate)
        seen.add(candidate.values)
    return {kind: [each for each in first + repeats if each.kind == kind] for kind in KINDS}


def _too_few(
    kind: tuple[bool, bool], found: int, needed: int, count: int, most: int, words: Outcome
) -> str:
    outcome, predicted = (words.event if event else words.no_event for event in kind)
    return (
        f"{count} cases need {needed} with the outcome “{outcome}” and the prediction "
        f"“{predicted}”, but the model's held-out patients include only {found}. "
        + (f"Ask for at most {most} cases, or upload" if most >= len(KINDS) else "Upload")
        + " a list of cases."
    )
