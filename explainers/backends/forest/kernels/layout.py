"""The memory layout of the trees of many subsets, which is also their format on disk.

Tree t of every subset grows from the same bootstrap sample, so subsets mostly make the same splits,
and each split is stored once. On each side of a split, some of its subsets end in a leaf. The
others continue to one of that side's children, each of which splits a different feature.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEFT, RIGHT = 0, 1
# Leaf probabilities are 16-bit fixed point. Integer sums do not depend on the order of addition.
PROBABILITY_SCALE = 65_535

SPLIT = np.dtype(
    [
        ("feature", "u1"),
        ("threshold", "u1"),  # codes up to this go left
        ("child_count", "u1", 2),  # per side
        ("first_child", "<u4"),  # the left side's children are followed by the right side's
        ("probability", "<u2", 2),  # per side, multiplied by PROBABILITY_SCALE
        ("leaf_count", "<u2", 2),  # per side: the number of subsets that end in a leaf
        ("first_member", "<u4", 2),  # per side: the offset of those subsets in `members`
    ]
)
MEMBER = np.dtype("<u2")


class TreeGroup(NamedTuple):
    """Trees that share arrays. The first `tree_count` splits are roots and send all rows left."""

    tree_count: int
    splits: NDArray[Any]
    members: NDArray[np.uint16]


class PackedTrees(NamedTuple):
    """Concatenated tree groups, for one kernel call. Offsets remain relative to their group."""

    starts: NDArray[np.int64]  # (groups + 1, 3): each group's tree, split and member offsets
    splits: NDArray[Any]
    members: NDArray[np.uint16]

    @classmethod
    def from_groups(cls, groups: Iterable[TreeGroup]) -> PackedTrees:
        """Consume `groups` one at a time, so that the trees are never in memory twice."""
        sizes, splits, members = [], bytearray(), bytearray()
        for group in groups:
            sizes.append((group.tree_count, len(group.splits), len(group.members)))
            splits += group.splits.data
            members += group.members.data
        return cls.from_sizes(sizes, np.frombuffer(splits, SPLIT), np.frombuffer(members, MEMBER))

    @classmethod
    def from_sizes(
        cls, sizes: ArrayLike, splits: NDArray[Any], members: NDArray[np.uint16]
    ) -> PackedTrees:
        # Read-only, like loaded arrays, so that Numba compiles one signature.
        splits.flags.writeable = members.flags.writeable = False
        return cls(np.vstack([(0, 0, 0), sizes]).cumsum(axis=0, dtype=np.int64), splits, members)

    @property
    def sizes(self) -> NDArray[np.int64]:
        """(groups, 3): each group's number of trees, splits and members."""
        return self.starts[1:] - self.starts[:-1]

    def slice_groups(self, groups: slice) -> PackedTrees:
        """Return a view of consecutive groups."""
        first, end, _ = groups.indices(len(self.starts) - 1)
        return PackedTrees(self.starts[first : end + 1], self.splits, self.members)

    @property
    def megabytes(self) -> float:
        return (self.splits.nbytes + self.members.nbytes) / 1e6

    def iter_groups(self) -> Iterator[TreeGroup]:
        for start, end in pairwise(self.starts.tolist()):
            splits, members = self.splits[start[1] : end[1]], self.members[start[2] : end[2]]
            yield TreeGroup(end[0] - start[0], splits, members)
