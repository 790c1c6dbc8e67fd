"""The result of feature selection. Models store it as JSON, so new fields need a default."""

from collections.abc import Sequence
from typing import Literal, Self

from explainers.explained import Frozen, Range

StageName = Literal["all", "binmask", "removal", "retrained"]

STAGE_TITLES: dict[StageName, str] = {
    "all": "All features",
    "binmask": "Kept by the mask",
    "removal": "After removal",
    "retrained": "Retrained on those",
}


class Stage(Frozen):
    """One network's performance on the test rows."""

    name: StageName
    features: int
    auc: float
    interval: Range  # 95%

    @property
    def title(self) -> str:
        return STAGE_TITLES[self.name]


class RankedFeature(Frozen):
    name: str
    auc: float  # the retrained network's test AUC with every other input at zero


class SelectionReport(Frozen):
    version: Literal[1] = 1
    features: tuple[str, ...]  # in column order, so independent of the test rows
    stages: tuple[Stage, ...]
    ranking: tuple[RankedFeature, ...]  # best first
    training_rows: int
    test_rows: int
    test_events: int
    notes: tuple[str, ...] = ()  # warnings shown on the model page

    def rename_features(self, names: Sequence[str]) -> Self:
        """Return a copy in which `names` replace `features`, in order."""
        new_names = dict(zip(self.features, names, strict=True))
        ranking = tuple(
            RankedFeature(name=new_names[feature.name], auc=feature.auc) for feature in self.ranking
        )
        return self.model_copy(update={"features": tuple(names), "ranking": ranking})
