"""Every route, page and callback, as each kind of visitor. What is not listed here fails."""

import gzip
import logging
import re
from functools import partial, wraps
from operator import methodcaller

import pytest
from dash import Input, Output

from dashboard.access import accounts, cookies
from dashboard.access.roles import STAFF, allow
from dashboard.app import create_app
from dashboard.settings import Settings
from tests.conftest import OWNER_TOKEN
from tests.dash_requests import ADDRESS, draw, find, open_rater_link, page_request, words
from tests.simulated import started_study

ANYONE = {"stranger", "rater", "clinician", "coordinator"}
SIGNED_IN = ANYONE - {"stranger"}
CLINICAL = {"clinician", "coordinator"}
COORDINATING = {"coordinator"}
RATING = {"rater"}
STUB_STATUS = 204

# The first pattern that matches decides.
PATH_ROLES = {
    r"/(sign-in|invitation|leave|health)": ANYONE,
    r"/(_dash-layout|_dash-dependencies)": SIGNED_IN,
    r"/(assets|bundles|_dash-component-suites)/.*": SIGNED_IN,
    r"/(_reload-hash|_favicon\.ico)": set(),
    r"/rate(/.*)?": RATING,
    r"/(studies|train|accounts|audit)\b.*": COORDINATING,
    r"/mappings/.*": CLINICAL,
    r"/(|sign-out|uploads|template\.csv|results\..*|clinic/.*|patient/result|password)": CLINICAL,
    r"/(evaluations|model|gallery)\b.*": CLINICAL,
}
CALLBACK_ROLES = {
    r"router\.show_page": SIGNED_IN,
    r"pages\.rating\..*": RATING,
    r"pages\.accounts\.change_password": CLINICAL,
    r"pages\.(accounts|studies|training|model\.(deleting|validating|versions))\..*": COORDINATING,
    r"components\.outcome_form\..*": COORDINATING,
    r"pages\.evaluations\..*delet.*": COORDINATING,
    r"pages\.(patient|evaluations|model|gallery)\..*": CLINICAL,
}


def get_expected_roles(table, name):
    matches = [roles for pattern, roles in table.items() if re.fullmatch(pattern, name)]
    assert matches, f"Add the roles that may use {name} to this module"
    return matches[0]


def build_example_path(rule):
    rule = re.sub(r"<any\((\w+)[^>]*>", r"\1", rule)
    return re.sub(r"<[^>]*>", "1", rule)


@pytest.fixture
def clients(app, client_as):
    workspace = app.workspace
    _, [(token, _)] = started_study(workspace.database, workspace.service, ["Rater"])
    rater = open_rater_link(client_as(None), token)
    staff = {role: client_as(role) for role in CLINICAL}
    return {"stranger": client_as(None), "rater": rater, **staff}


@pytest.fixture
def stub_views(app, clients):
    """Every view keeps its roles but only returns STUB_STATUS, so requests need no valid input."""
    views = app.server.view_functions
    for endpoint, view in views.items():
        views[endpoint] = wraps(view)(lambda **_: ("", STUB_STATUS))


def is_denied(response):
    if response.status_code == 302:
        return response.location.startswith(("/sign-in", "/leave"))
    if response.status_code == 403:
        return b"does not give access" in response.data
    return response.status_code == 401


def get_admitted_roles(clients, send_request, success_status):
    """A response that is neither `success_status` nor a denial fails the test."""
    responses = {role: send_request(client) for role, client in clients.items()}
    admitted = {role for role, response in responses.items() if not is_denied(response)}
    for role in admitted:
        response = responses[role]
        assert response.status_code == success_status, (role, response.request.path, response.text)
    return admitted


def test_every_page_admits_only_its_roles(app, clients):
    paths = [build_example_path(page.path) for page in app.router.pages]
    assert len(paths) > 10
    for path in paths:
        for send_request in (methodcaller("get", path), partial(draw, url=path)):
            admitted = get_admitted_roles(clients, send_request, 200)
            assert admitted == get_expected_roles(PATH_ROLES, path), path


def test_every_route_admits_only_its_roles(app, clients, stub_views):
    routes = [
        (method, build_example_path(rule.rule))
        for rule in app.server.url_map.iter_rules()
        for method in rule.methods - {"HEAD"}
        if rule.rule not in (ADDRESS, "/<path:path>")
    ]
    assert len(routes) > 10
    for method, path in routes:
        send_request = methodcaller("open", path, method=method)
        admitted = get_admitted_roles(clients, send_request, STUB_STATUS)
        assert admitted == get_expected_roles(PATH_ROLES, path), (method, path)


def test_every_callback_admits_only_its_roles(app, clients, stub_views):
    callbacks = {
        key: spec["callback"] for key, spec in app.callback_map.items() if "callback" in spec
    }
    assert len(callbacks) > 10
    for key, callback in callbacks.items():
        name = f"{callback.__module__}.{callback.__name__}".removeprefix("dashboard.")
        send_request = methodcaller("post", ADDRESS, json={"output": key})
        admitted = get_admitted_roles(clients, send_request, STUB_STATUS)
        assert admitted == get_expected_roles(CALLBACK_ROLES, name), name


def test_what_is_new_is_closed_until_it_is_opened(app, client_as):
    app.server.add_url_rule("/new", "new", lambda: "secret")
    app.callback(Output("new", "children"), Input("old", "children"))(lambda _: "secret")
    coordinator = client_as("coordinator")
    assert coordinator.get("/new").status_code == 403
    assert coordinator.post(ADDRESS, json={"output": "new.children"}).status_code == 403
    assert coordinator.post(ADDRESS, json=["not", "a", "callback"]).status_code == 403
    assert coordinator.get("/no/such/page").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "elsewhere.example"}, 400),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"X-CSRFToken": "another"}, 403),
        ({"X-CSRFToken": "é"}, 403),
    ],
)
def test_host_and_origin(client_as, headers, status):
    response = client_as("clinician").post(ADDRESS, json=page_request("/password"), headers=headers)
    assert response.status_code == status


def test_oversized_and_compressed_requests_are_refused(client_as):
    clinician = client_as("clinician")
    zipped = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
    assert clinician.post(ADDRESS, data=gzip.compress(b"{}"), headers=zipped).status_code == 415
    assert clinician.post(ADDRESS, json={"output": "x" * 6_000_000}).status_code == 413
    assert clinician.post("/uploads", data=bytes(50 * 2**20 + 1)).status_code == 413
    assert clinician.post("/uploads", data=bytes(50 * 2**20)).status_code == 200


def test_the_owners_link_signs_in_and_leaves_the_address_bar(app):
    client = app.server.test_client()
    assert "ime serve" in client.get("/", follow_redirects=True).text
    assert client.get("/sign-in?token=wrong").status_code == 403
    assert client.get(f"/sign-in?token={OWNER_TOKEN}").location == "/"
    page = client.get("/studies")
    assert page.status_code == 200
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert "unsafe-eval" not in page.headers["Content-Security-Policy"]
    assert (page.headers["Referrer-Policy"], page.headers["Cache-Control"]) == (
        "no-referrer",
        "no-store",
    )


def test_signing_in_and_out_of_a_shared_server(settings):
    base = "https://ime.example.org"
    app = create_app(Settings(settings.home, public_url=base))
    accounts.add_account(app.workspace.database, "test", "a", "clinician", "correct horse")
    client = app.server.test_client()
    csrf = re.search(r'name="csrf" value="(.+)"', client.get(f"{base}/sign-in").text)[1]
    form = {"name": "a", "password": "correct horse"}
    assert client.post(f"{base}/sign-in", data=form).status_code == 403
    assert client.post(f"{base}/sign-in", data=form | {"csrf": csrf}).status_code == 303

    cookie = client.get_cookie(cookies.SIGN_IN, "ime.example.org")
    assert (cookie.secure, cookie.http_only, cookie.same_site) == (True, True, "Lax")
    assert client.get(f"{base}/password").status_code == 200
    client.post(f"{base}/sign-out", data={"csrf": csrf})
    client.set_cookie(cookies.SIGN_IN, cookie.value, domain="ime.example.org")
    assert client.get(f"{base}/password").location == "/sign-in?next=/password"
    app.workspace.close()


def test_an_upload_is_its_uploaders_alone(client_as):
    uploader, other = client_as("clinician"), client_as("coordinator")
    token = uploader.post("/uploads", data=b"id,age\nsecret-id,50\n").json["token"]
    assert "secret-id" in draw(uploader, f"/?file={token}").text
    theirs = draw(other, f"/?file={token}")
    assert "secret-id" not in theirs.text
    assert "no longer held" in words(find(theirs.json, "message"))
    assert other.get(f"/results.csv?model=rotterdam&file={token}").status_code == 400


def test_a_crash_logs_its_location_but_no_value_or_token(app, client_as, caplog):
    @app.server.get("/crash")
    @allow(STAFF)
    def crash():
        return float("".join(["patient", " value"]))

    with caplog.at_level(logging.INFO):
        response = client_as("clinician").get("/crash?token=hidden")
    assert response.status_code == 500
    assert "ValueError in GET /crash" in caplog.text
    assert not any(text in caplog.text + response.text for text in ("patient value", "hidden"))
