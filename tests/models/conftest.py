import shutil

import pytest

from dashboard.settings import SAMPLE_DATA
from explainers.service import Service
from tests.models.helpers import DEFAULTS, made_up_cohort


@pytest.fixture(scope="session")
def small_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    Service(folder, SAMPLE_DATA).train("small", made_up_cohort(), DEFAULTS)
    return folder


@pytest.fixture
def service(settings, small_folder):
    """Has one trained model, "small", which the test may damage."""
    shutil.copytree(small_folder, settings.models_folder)
    return Service(settings.models_folder, SAMPLE_DATA)


@pytest.fixture(scope="session")
def bundled(built_home):
    """Has rotterdam built. Shared, so only to be read."""
    return Service(built_home / "models", SAMPLE_DATA)


@pytest.fixture(scope="session")
def rotterdam(bundled):
    return bundled.model("rotterdam")
