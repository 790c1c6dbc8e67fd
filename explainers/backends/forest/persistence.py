"""The forest's archive entries. Reading validates everything that the kernels assume."""

import numpy as np

from explainers.backends.archive import ArchiveReader, Arrays, CorruptArchiveError, Metadata
from explainers.backends.forest.bins import FeatureBins
from explainers.backends.forest.kernels.layout import MEMBER, SPLIT, PackedTrees
from explainers.backends.forest.kernels.row_prediction import is_well_formed
from explainers.backends.forest.predictor import ForestPredictor
from explainers.ime.coalitions import Masks


def serialize_forest(predictor: ForestPredictor) -> tuple[Metadata, Arrays]:
    trees = predictor.trees
    bins = [{"edges": item.edges.tolist(), "codes": item.codes.tolist()} for item in predictor.bins]
    return {"bins": bins, "groves": trees.sizes.tolist()}, {
        "subsets": predictor.masks.astype("u1"),
        "splits": trees.splits,
        "members": trees.members,
    }


def has_trees(archive: ArchiveReader) -> bool:
    return "groves" in archive.metadata


def read_bins(archive: ArchiveReader, n_features: int) -> list[FeatureBins]:
    bins = [
        FeatureBins(np.array(item["edges"], float), np.array(item["codes"], np.uint8))
        for item in archive.metadata["bins"]
    ]
    if len(bins) != n_features or any(item.codes.shape != (item.edges.size + 2,) for item in bins):
        raise CorruptArchiveError("its bins do not match its features")
    return bins


def read_trees(
    archive: ArchiveReader, n_features: int, expected_tree_counts: list[int]
) -> tuple[Masks, PackedTrees]:
    """Return the subsets and their trees. `expected_tree_counts` has one entry per tree group."""
    masks = archive.read_array("subsets", "u1").reshape(-1, n_features) > 0
    splits, members = archive.read_array("splits", SPLIT), archive.read_array("members", MEMBER)
    trees = PackedTrees.from_sizes(archive.metadata["groves"], splits, members)
    is_complete = trees.sizes[:, 0].tolist() == expected_tree_counts
    if not (is_complete and is_well_formed(trees, n_features, len(masks))):
        raise CorruptArchiveError("its trees are malformed")
    return masks, trees
