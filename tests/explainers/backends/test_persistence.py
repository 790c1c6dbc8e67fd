import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.naive_bayes import GaussianNB

from explainers import Explainer, Forest
from explainers.backends import archive, disk_cache
from explainers.backends.forest.kernels.layout import SPLIT
from explainers.errors import Refusal

# Saved by the first release from synthetic rows: sampled, with ranges. Never write it again.
FORMAT_1 = Path(__file__).with_name("format-1")
ARRAY_NAMES = ["labels", "members", "rows", "splits", "subsets", "weights"]
FILES = ["index.json", *(f"{name}.bin" for name in ARRAY_NAMES)]
PATIENTS = pd.DataFrame(json.loads((FORMAT_1 / "expected.json").read_text())["patients"])


@pytest.fixture
def directory(tmp_path):
    return Path(shutil.copytree(FORMAT_1 / "model", tmp_path / "model"))


def test_format_1_gives_its_recorded_results():
    """The second patient has an unknown value, so this also pins how new trees are grown."""
    batch = Explainer.load(FORMAT_1 / "model", Forest()).explain(PATIENTS)
    expected = json.loads((FORMAT_1 / "expected.json").read_text())["figures"]
    assert "contributions" in expected
    for name, values in expected.items():
        assert_allclose(getattr(batch, name), np.array(values, float), atol=1e-10, err_msg=name)


@pytest.mark.parametrize("marginals", ["refit", "perturb"])
@pytest.mark.parametrize("learner", [Forest(9, min_leaf=30), GaussianNB()])
def test_a_loaded_explainer_gives_the_same_results(learner, marginals, cohort, tmp_path):
    X, y = cohort[0][["age", "LVI"]].astype({"LVI": "category"}), cohort[1].map({0: "no", 1: "yes"})
    saved = Explainer(learner, marginals=marginals, ranges=True, seed=np.int64(3))
    saved.fit(X, y, 1 + X["age"]).save(tmp_path)
    before, after = (model.explain(X[:5]) for model in (saved, Explainer.load(tmp_path, learner)))

    assert_array_equal(after.ranges, before.ranges)
    assert after.provenance == before.provenance
    assert {file.suffix for file in tmp_path.iterdir()} == {".bin", ".json"}


@pytest.mark.parametrize("class_count", [2, 3])
def test_forest_loads_and_saves_again_without_a_learner(class_count, cohort, tmp_path):
    X = cohort[0].iloc[:, :2]
    expected = Explainer(Forest(3, min_leaf=40)).fit(X, X.index % class_count)
    expected.save(tmp_path / "first")
    Explainer.load(tmp_path / "first", None).save(tmp_path / "second")
    loaded = Explainer.load(tmp_path / "second", None)

    assert_array_equal(loaded.predict(X), expected.predict(X))
    assert loaded.explain(X[:1]).provenance == expected.explain(X[:1]).provenance


def test_loaded_classifier_is_not_ready_until_refitted(cohort, tmp_path):
    Explainer(GaussianNB()).fit(cohort[0].iloc[:, :2], cohort[1]).save(tmp_path)
    loaded, fractions = Explainer.load(tmp_path, GaussianNB()), []
    assert not loaded.is_ready()
    loaded.prepare(progress=lambda done, step: fractions.append(done))
    assert loaded.is_ready()
    assert fractions[-1] == 1
    with pytest.raises(Refusal, match="another kind of learner"):
        Explainer.load(tmp_path, Forest())


def test_adopting_classifiers_avoids_the_refit(cohort, tmp_path):
    X, y = cohort[0].iloc[:, :2], cohort[1]
    saved = Explainer(GaussianNB()).fit(X, y)
    saved.save(tmp_path)
    loaded = Explainer.load(tmp_path, GaussianNB())
    assert loaded.classifiers() is None
    with pytest.raises(Refusal, match="another explainer"):
        loaded.adopt(saved.classifiers()[1:])

    loaded.adopt(saved.classifiers())
    assert loaded.is_ready()
    assert_array_equal(loaded.explain(X).contributions, saved.explain(X).contributions)


def test_prefitted_model_must_be_passed_to_load(cohort, tmp_path):
    X, y = cohort[0].iloc[:, :3], cohort[1]
    model = GaussianNB().fit(X, y)
    Explainer(model, marginals="perturb").fit(X).save(tmp_path)

    assert_allclose(Explainer.load(tmp_path, model).predict(X), model.predict_proba(X)[:, 1])
    with pytest.raises(Refusal, match="load it with that model"):
        Explainer.load(tmp_path, GaussianNB())


def test_saving_over_an_open_model_leaves_it_working(directory, cohort):
    opened = Explainer.load(directory, Forest())
    before = opened.explain(PATIENTS[:1]).contributions
    Explainer(Forest(1)).fit(cohort[0].iloc[:, :1], cohort[1]).save(directory)
    assert_array_equal(opened.explain(PATIENTS[:1]).contributions, before)


def test_disk_cache_is_shared_and_recovers_from_corruption(directory, tmp_path):
    def load_explainer():
        return Explainer.load(directory, Forest(), extras=tmp_path / "extras")

    server = load_explainer()
    assert not server.is_ready(PATIENTS)
    load_explainer().prepare(PATIENTS)
    assert server.is_ready(PATIENTS)
    expected = Explainer.load(directory, Forest()).explain(PATIENTS).ranges
    assert_array_equal(server.explain(PATIENTS).ranges, expected)

    next(tmp_path.glob("extras/*/*/splits.bin")).unlink()
    assert_array_equal(load_explainer().explain(PATIENTS).ranges, expected)


def test_disk_cache_evicts_the_oldest_entries(directory, tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "DISK_BUDGET_MB", 0)
    explainer = Explainer.load(directory, Forest(), extras=tmp_path / "extras")
    explainer.prepare(PATIENTS)
    explainer.prepare(max_order=4)
    assert len(list(tmp_path.glob("extras/*/*"))) == 1


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("corruption", ["missing", "empty", "truncated", "one bit"])
def test_corrupt_archive_is_refused(directory, name, corruption):
    data = bytearray((directory / name).read_bytes())
    data[len(data) // 2] ^= corruption == "one bit"
    (directory / name).write_bytes({"empty": b"", "truncated": data[:-24]}.get(corruption, data))
    if corruption == "missing":
        (directory / name).unlink()
    with pytest.raises(Refusal, match="damaged"):
        Explainer.load(directory, Forest())


def test_a_later_format_is_refused(directory):
    (directory / "index.json").write_text('{"format": 2}')
    with pytest.raises(Refusal, match="later release"):
        Explainer.load(directory, Forest())


def rewrite_array(directory, name, dtype, mutate):
    """Corrupt an array but write valid checksums, as a faulty writer would."""
    original = archive.ArchiveReader(FORMAT_1 / "model")
    arrays = {key: original.read_array(key, "u1") for key in original.array_checksums}
    arrays[name] = original.read_array(name, dtype).copy()
    mutate(arrays[name])
    archive.write_archive(directory, original.metadata, arrays)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("feature", 200),
        ("first_child", 0),
        ("first_child", 10**9),
        ("child_count", 9),
        ("first_member", 10**9),
    ],
)
def test_invalid_tree_links_are_refused(tmp_path, field, value):
    rewrite_array(tmp_path, "splits", SPLIT, lambda splits: splits[field][:1].fill(value))
    with pytest.raises(Refusal, match="trees are malformed"):
        Explainer.load(tmp_path, Forest())


@settings(max_examples=30)
@given(
    st.sampled_from(["splits", "members", "subsets", "labels"]),
    st.integers(0, 400),
    st.integers(0, 255),
)
def test_any_wrong_byte_is_refused_or_harmless(tmp_path_factory, name, offset, value):
    directory = tmp_path_factory.mktemp("model")
    rewrite_array(directory, name, "u1", lambda data: data.put(offset, value, mode="wrap"))
    with suppress(Refusal):
        explainer = Explainer.load(directory, Forest())
        assert np.isfinite(explainer.explain(PATIENTS[:1]).ranges).all()
        assert np.isfinite(explainer.predict(PATIENTS.iloc[[0] * 60])).all()


def test_explaining_with_a_saved_forest_imports_no_heavy_library():
    script = (
        "import sys; from explainers import Explainer;"
        "e = Explainer.load(sys.argv[1], None); e.explain([[None] * len(e.features)]);"
        "print({'sklearn', 'scipy.stats', 'joblib'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, FORMAT_1 / "model"]
    assert subprocess.check_output(command, text=True).strip() == "set()"
