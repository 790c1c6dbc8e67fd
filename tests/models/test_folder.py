import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from dashboard.settings import SAMPLE_DATA
from explainers.errors import Refusal
from explainers.models.options import TrainingOptions
from explainers.models.store import DamagedModel, NewerModel
from explainers.service import Service
from tests.models.helpers import DEFAULTS, cohort_file, contents, made_up_cohort


def restarted(service):
    return Service(service.store.root, SAMPLE_DATA)


def test_versions_stand_side_by_side_and_every_server_sees_the_newest(service):
    other_server = restarted(service)
    first = other_server.model("small")
    before = other_server.explain(first, first.held_out()[:3])
    second = service.train("small", made_up_cohort(seed=1), DEFAULTS)
    assert other_server.model("small").version == second.version != first.version
    kept = restarted(service).model("small", first.version)
    assert service.explain(kept, kept.held_out()[:3]) == before
    service.train("small", made_up_cohort(), DEFAULTS)
    assert other_server.model("small").version == first.version


def test_the_folder_is_private_and_holds_only_text_and_arrays(tmp_path):
    Service(tmp_path / "models", SAMPLE_DATA).train("small", made_up_cohort(), DEFAULTS)
    for path in [tmp_path / "models", *(tmp_path / "models").rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
        if path.suffix == ".npy":
            np.load(path, allow_pickle=False)
        elif path.suffix == ".npz":
            dict(np.load(path, allow_pickle=False))
        elif path.is_file() and path.suffix != ".bin":  # bare numbers
            path.read_text("utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "",
        ".",
        "..",
        "../up",
        "a/b",
        "a\\b",
        ".work",
        "a\n",
        "<b>",
        "=1+1",
        "x" * 65,
        "Small",
        "rotterdam",
    ],
)
def test_unsafe_and_taken_names_are_refused(service, name):
    before = contents(service.store.root.parent)
    for attempt in (
        lambda: service.train(name, made_up_cohort(), DEFAULTS),
        lambda: service.delete(name),
    ):
        with pytest.raises(Refusal):
            attempt()
    assert contents(service.store.root.parent) == before


def test_a_path_finds_no_model(service):
    version = service.model("small").version
    for name, asked in [("../models/small", None), ("small", f"../small/{version}"), ("\0", None)]:
        with pytest.raises(Refusal, match=r"no (model|version)"):
            service.model(name, asked)


@pytest.mark.parametrize("damage", ["delete", "truncate", "flip"])
def test_damage_to_any_file_is_named_and_spares_other_models(service, damage):
    root = service.store.root
    shutil.copytree(root / "small", root / "sound")
    originals = contents(root / "small")
    assert originals
    for path, whole in originals.items():
        middle = len(whole) // 2
        path.unlink()
        if damage != "delete":
            rest = bytes([whole[middle] ^ 1]) + whole[middle + 1 :] if damage == "flip" else b""
            path.write_bytes(whole[:middle] + rest)
        fresh = restarted(service)
        with pytest.raises(DamagedModel, match="The model small is damaged"):
            fresh.model("small")
        assert {entry.name: entry.state for entry in fresh.models()}["sound"] == "ready"
        path.write_bytes(whole)
    assert fresh.explain(fresh.model("sound"), fresh.examples("sound"))


def test_training_again_mends_a_damaged_model(service):
    (service.model("small").folder / "cohort.npz").write_bytes(b"")
    assert service.entry("small").state == "damaged"
    service.train("small", made_up_cohort(), DEFAULTS)
    assert len(restarted(service).model("small").held_out()) == 60


def test_a_newer_format_is_refused_untouched(service):
    manifest = service.model("small").folder / "model.json"
    manifest.write_text(json.dumps({"format": 2, "anything": "else"}))
    before = contents(service.store.root / "small")
    with pytest.raises(NewerModel, match="upgrade"):
        restarted(service).model("small")
    for options in (DEFAULTS, TrainingOptions(seed=1)):
        with pytest.raises(NewerModel):
            service.train("small", made_up_cohort(), options)
    assert "newer release" in service.entry("small").problem
    assert contents(service.store.root / "small") == before


def test_deleting_removes_every_version_for_every_server(service):
    other_server = restarted(service)
    version = other_server.model("small").version
    service.delete("small")
    assert not any(contents(service.store.root).values())
    with pytest.raises(Refusal, match="no model"):
        other_server.model("small", version)


def test_a_model_in_training_is_not_deleted(service):
    with service.store.writing("small"), pytest.raises(Refusal, match="being trained"):
        service.delete("small")
    assert service.is_ready("small")


def test_two_first_uses_at_once_build_once(tmp_path):
    bundle, cohort = tmp_path / "bundled" / "small", made_up_cohort()
    bundle.mkdir(parents=True)
    (bundle / "schema.toml").write_text(cohort.schema.to_toml())
    (bundle / "cohort.csv").write_bytes(cohort_file(cohort))

    def first_use(_):
        steps = []
        service = Service(tmp_path / "models", bundle.parent)
        model = service.model("small", progress=lambda done, step: steps.append(step))
        return service.explain(model, model.held_out()[:2]), "Cross-validating" in steps

    with ThreadPoolExecutor(2) as pool:
        (first, built_first), (second, built_second) = pool.map(first_use, range(2))
    assert first == second
    assert built_first != built_second


@pytest.mark.parametrize("name", ["new", "small"])
def test_training_killed_at_any_moment_leaves_the_old_model_or_the_new(service, tmp_path, name):
    """A killed process cleans nothing up, so it leaves the disk as it is at that moment."""
    cohort, old = made_up_cohort(100, 2), service.store.current(name)
    left_behind = {}

    def copy_disk(moment):
        if moment not in left_behind:
            left_behind[moment] = tmp_path / f"killed-{len(left_behind)}"
            shutil.copytree(service.store.root, left_behind[moment])

    def before(change):
        def changed(path, *arguments):
            copy_disk((change.__name__, path))
            return change(path, *arguments)

        return changed

    with pytest.MonkeyPatch.context() as patch:
        for change in (Path.write_bytes, Path.write_text, Path.rename, Path.replace):
            patch.setattr(Path, change.__name__, before(change))
        new = service.train(name, cohort, DEFAULTS, lambda done, step: copy_disk(step)).version

    assert len(left_behind) > 10
    for folder in left_behind.values():
        after = Service(folder, SAMPLE_DATA)
        assert after.store.current(name) == old
        versions = after.store.versions(name)
        assert old is None or old in versions
        for version in versions:
            assert after.model(name, version).held_out()
        after.store.sweep()
        assert not list(folder.glob(".work/*.draft"))
    assert after.train(name, cohort, DEFAULTS).version == new == after.store.current(name)
