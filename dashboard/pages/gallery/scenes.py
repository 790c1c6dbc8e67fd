"""The one-click scenes. Tests hold each sentence to what is drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from dashboard.jobs.types import Subscriber
from dashboard.pages.gallery import exhibits, synthetic
from dashboard.pages.gallery.artificial import Learnt
from dashboard.pages.gallery.panels import Exhibit
from dashboard.workspace import Workspace
from explainers.experiments.concepts import CONCEPTS


@dataclass(frozen=True)
class Scene:
    name: str  # the end of its address
    title: str
    source: str
    draw: Callable[..., Exhibit]  # from the workspace if it has a model, or else from its trials
    notice: tuple[str, str]
    trials: tuple[tuple[str, str], ...] = ()  # concepts and learners
    model: str | None = None  # the bundled model that it needs

    def exhibit(self, workspace: Workspace, subscriber: Subscriber) -> Exhibit:
        if self.model:
            return self.draw(workspace, subscriber)
        jobs, trials = workspace.jobs, self.trials
        return self.draw(*(Learnt.from_job(jobs, subscriber, CONCEPTS[c], m) for c, m in trials))


_SCENES = (
    Scene(
        "disjunction",
        "What EXPLAIN misses",
        "Sections 1.1 and 2.1",
        exhibits.disjunction,
        (
            "Either I1 or I2 is enough to make the class 1, so leaving out one value at a time "
            "changes nothing and EXPLAIN gives every value zero.",
            "IME tries every subset, shares the credit between the two, and comes close to the "
            "optimal explanation.",
        ),
        trials=(("disjunct", "tree"),),
    ),
    Scene(
        "two-learners",
        "One answer, two reasons",
        "Fig. 2",
        exhibits.two_learners,
        (
            "Both models are all but certain of class 1, and both give the most credit to A5.",
            "Only the network also credits A1 and A2: naive Bayes weighs each value by itself, so "
            "it cannot learn that two are equal.",
        ),
        trials=(("monk1", "mlp"), ("monk1", "bayes")),
    ),
    Scene(
        "sphere",
        "Outside the sphere",
        "Fig. 3",
        exhibits.sphere_corner,
        (
            "This point is so deep in a corner that any two of its coordinates put it outside the "
            "sphere, so EXPLAIN gives every value next to nothing.",
            "IME shares the fall among I1, I2 and I3, and gives next to nothing only to the "
            "random R1 and R2.",
        ),
        trials=(("sphere", "svm"),),
    ),
    Scene(
        "sphere-model",
        "The whole sphere",
        "Fig. 4",
        exhibits.sphere_overview,
        (
            "Over all test instances, I1, I2 and I3 stand out, while R1 and R2 hardly count.",
            "Values near the middle speak for class 1 and values near either end against it, as "
            "they do in the true sphere.",
        ),
        trials=(("sphere", "svm"),),
    ),
    Scene(
        "redundancy",
        "Two reasons that overlap",
        "Fig. 5a",
        exhibits.redundancy,
        (
            "A5 alone would settle the class, as its mark shows; A1 and A2 say next to nothing "
            "alone, but as a pair they would settle it too.",
            "The class cannot be settled twice, so the interaction of all three takes the pair's "
            "gain away again, and A5's bar stops short of its mark.",
        ),
        trials=(("monk1", "mlp"),),
    ),
    Scene(
        "parity",
        "Only together",
        "Fig. 5b",
        exhibits.parity,
        (
            "No value says anything alone: every mark is at zero.",
            "One interaction, of I1, I2 and I3, makes nearly the whole fall, and each of the "
            "three gets a third of it.",
        ),
        trials=(("xor", "tree"),),
    ),
    Scene(
        "forest",
        "A forest at a glance",
        "Figs. 6 and 7",
        synthetic.forest_overviews,
        (
            "By IME the risk climbs with each step in tumour stage and in both measures of the "
            "involved nodes, and most values push in one direction only.",
            "By EXPLAIN most values push both ways, and the two measures of the nodes shrink to "
            "about half, because when one is left out the other stands in for it.",
        ),
        model=synthetic.MODEL,
    ),
    Scene(
        "two-patients",
        "High risk, low risk",
        "Fig. 8",
        synthetic.two_patients,
        (
            "The lymph nodes do most to raise the first patient's risk; a good grade and a small "
            "tumour do most to lower the second's.",
            "Most marks lie far beyond their bars: taken alone the values claim much more than "
            "the whole change in risk, which the bars add up to exactly.",
        ),
        model=synthetic.MODEL,
    ),
    Scene(
        "baselines",
        "Compared with whom?",
        "Sound Explanation, Theorem 2.6",
        exhibits.two_baselines,
        (
            "The model and the input are the same, and F is 0 at both baselines, yet x1 leads "
            "against one and x2 against the other.",
            "A contribution therefore always depends on a comparison; on the patient page it is "
            "with the whole cohort.",
        ),
    ),
)
SCENES = {scene.name: scene for scene in _SCENES}
NEXT_SCENE = {scene.name: following for scene, following in pairwise(_SCENES)}
