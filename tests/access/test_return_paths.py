from urllib.parse import parse_qs, urlsplit

import pytest

from dashboard.access.return_paths import sanitize_return_path


@pytest.mark.parametrize(
    "path",
    [
        *(None, "", "studies", "https://elsewhere.example", "//elsewhere.example"),
        *("/\\elsewhere.example", "/\t/elsewhere.example", "/studies\n"),
    ],
)
def test_only_a_local_path_is_returned_to(path):
    assert sanitize_return_path(path) == "/"


def test_the_requested_url_survives_the_redirect(client_as):
    location = client_as(None).get("/model?model=a%26b&note=%C3%A9").location
    [return_path] = parse_qs(urlsplit(location).query)["next"]
    assert sanitize_return_path(return_path) == "/model?model=a%26b&note=%C3%A9"
