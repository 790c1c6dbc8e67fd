"""What a coordinator decides about a study, and what is stored of it."""

from typing import Literal

from pydantic import Field

from explainers.explained import Frozen, ModelStamp, Outcome

PAPER_CASES = 20
MOST_CASES = 1000
LONGEST_TEXT = 5000

CONSENT = (
    "As a control, the bars of some cases have been altered on purpose. You will not be told "
    "which. Taking part is voluntary: you may stop at any time, and ask the coordinator to "
    "delete your answers."
)
DEBRIEF = (
    "In some cases we moved the bars to other values of the same patient. Comparing your answers "
    "on those cases with the rest shows whether agreement depends on what the bars say. Altered "
    "cases are left out of the study's agreement rate. Please take no clinical lesson from any "
    "one case, and do not discuss the cases with raters who have yet to finish."
)


class Plan(Frozen):
    """The coordinator's choices. The defaults are the paper's."""

    cases: int = PAPER_CASES
    rated: tuple[str, ...] | None = None  # None: every feature of the model
    seed: int = 0
    estimates: bool = False
    decoys: int = 0
    note: str = ""  # shown above the standard instructions
    consent: str = CONSENT
    debrief: str = DEBRIEF


class Design(Frozen):
    """Stored as JSON with each study: add fields only with a default."""

    format: Literal[1] = 1
    source: Literal["held_out", "list", "import", "clinic"]
    plan: Plan = Plan()
    model: ModelStamp | None = None
    features: dict[str, str] = Field(default_factory=dict)  # the rated ones' labels, by name
    # What is known of a published table, which has no model.
    outcome: Outcome | None = None
    credit: str = ""
    remark: str = ""
    left_out: tuple[str, ...] = ()

    @property
    def takes_raters(self) -> bool:
        return self.source in ("held_out", "list")
