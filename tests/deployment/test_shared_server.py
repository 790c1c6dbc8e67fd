import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.dash_requests import ADDRESS, find, page_request, words
from tests.servers import ProcessServer, free_port, session_from
from tests.waiting import wait_until

REDIS = os.environ.get("IME_TEST_REDIS_URL")
MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
OUTSIDE = "127.0.0.2"  # counts as beyond this machine, yet exposes nothing if the check fails
PASSWORD = "correct horse"
RECORD = b"id,age,meno,size,grade,nodes,pgr,er\n007,58,1,18,2,2,210,145\n"


def needs(present, what):
    if not present:
        assert not os.environ.get("CI"), f"{what} is missing; .ci/run provides it"
        pytest.skip(f"needs {what}, which .ci/run provides")


@pytest.mark.parametrize(
    ("host", "public_url", "why"),
    [
        (OUTSIDE, "", "needs an HTTPS reverse proxy"),
        (OUTSIDE, "http://ime.example.org", "must be https://"),
        (OUTSIDE, "https://ime.example.org", "needs an account first"),
        ("127.0.0.1", "https://ime.example.org", "needs an account first"),
    ],
)
def test_serving_beyond_this_machine_needs_https_and_an_account(ime, host, public_url, why):
    result = ime("serve", "--host", host, env={"IME_PUBLIC_URL": public_url})
    assert (result.exit_code, why in result.stderr) == (1, True)


def test_a_port_in_use_is_a_plain_refusal(ime):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = ime("serve", "--port", taken.getsockname()[1])
    assert (result.exit_code, "Cannot listen" in result.stderr) == (1, True)


def test_a_user_passes_between_two_servers_mid_task(home_with_model, new_postgres):
    needs(REDIS, "Redis")
    shared = {"IME_DATABASE_URL": new_postgres(), "IME_CACHE_URL": REDIS}
    home = home_with_model.home
    with ProcessServer(home, **shared) as one, ProcessServer(home, **shared) as two:
        user = session_from(one.link)
        token = user.post(f"{two.url}/uploads", data=RECORD).json()["token"]

        def page(server):
            return user.post(server.url + ADDRESS, json=page_request("/", f"file={token}")).json()

        first = page(one)
        answer = {"feature": "nodes", "verdict": "agree"}
        letter = {"case": find(first, "evaluation")["case"], "answer": answer}
        user.post(f"{two.url}/clinic/answers", json=letter).raise_for_status()
        assert list(find(page(one), "evaluation")["answers"]) == ["nodes"]
        one.kill()
        assert words(find(page(two), "risk")) == words(find(first, "risk")) != ""
        assert user.get(f"{two.url}/health").json() == {"status": "ok"}
    assert not (home / "ime.sqlite").exists()


def test_without_its_cache_a_server_says_that_it_is_unwell(home_with_model):
    deaf = socket.socket()
    deaf.bind(("127.0.0.1", 0))  # held, but never listening
    absent = f"redis://127.0.0.1:{deaf.getsockname()[1]}"
    with deaf, ProcessServer(home_with_model.home, IME_CACHE_URL=absent) as server:
        user = session_from(server.link)
        for answer in (user.get(f"{server.url}/health"), user.post(f"{server.url}/uploads")):
            assert (answer.status_code, "cache" in answer.text) == (503, True)


@pytest.fixture
def nginx(tmp_path):
    """Starts the manual's configuration, with only its ports and folders changed."""
    needs(shutil.which("nginx") and shutil.which("openssl"), "nginx")
    started = []

    def start(port, upstream):
        certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -days 1 "
        certificate += "-addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
        subprocess.run(
            ["openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True
        )
        recipe = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
        recipe = re.sub("/etc/ssl/ime|/var/log/nginx", str(tmp_path), recipe)
        recipe = recipe.replace("443", f"127.0.0.1:{port}").replace("8050", str(upstream))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
        settings = f"daemon off; pid {tmp_path}/pid; events {{}} http {{ {scratch} {recipe} }}"
        (tmp_path / "nginx.conf").write_text(settings)
        started.append(subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]))
        wait_until(lambda: (tmp_path / "pid").exists() or started[0].poll() is not None)
        assert started[0].poll() is None

    yield start
    for process in started:
        process.terminate()
        process.wait()


def test_the_manuals_nginx_recipe(nginx, home_with_model, ime, tmp_path):
    port = free_port()
    public = f"https://localhost:{port}"
    ime("user", "add", "a", "--role", "coordinator", input=f"{PASSWORD}\n")
    ime("study", "create", "Simulated", "--cases", 4)
    link = ime("study", "invite", "Simulated", "R", env={"IME_PUBLIC_URL": public}).stdout.strip()

    with ProcessServer(home_with_model.home, IME_PUBLIC_URL=public) as server:
        nginx(port, server.port)
        assert server.link == f"{public}/sign-in"
        user = requests.Session()
        user.trust_env, user.verify = False, str(tmp_path / "certificate.pem")
        assert user.get(public).url == server.link
        user.headers["X-CSRFToken"] = user.cookies["_csrf_token"]
        assert user.post(server.link, {"name": "a", "password": PASSWORD}).url == f"{public}/"
        user.post(f"{public}/uploads", data=bytes(50 * 2**20)).raise_for_status()
        token = user.post(f"{public}/uploads", data=RECORD).json()["token"]
        page = user.post(public + ADDRESS, json=page_request("/", f"file={token}")).json()
        assert "in 100" in words(find(page, "risk"))
        assert user.get(link).url.startswith(f"{public}/rate#")
        assert {cookie.secure for cookie in user.cookies} == {True}

    logs = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert "GET /invitation 303" in logs
    assert link.partition("token=")[2] not in logs


def test_the_link_on_the_browsers_command_line_works_only_once(home_with_model, tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.part" && mv "{opened}.part" "{opened}"\n')
    browser.chmod(0o700)
    with subprocess.Popen(
        [sys.executable, "-m", "dashboard", "serve", "--port=0"],
        env=os.environ | {"BROWSER": str(browser)},
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            printed = server.stdout.readline().strip()
            wait_until(lambda: opened.exists() or server.poll() is not None)
            once = opened.read_text().strip()
            for link in (once, printed, printed):
                assert "ime_sign_in" in session_from(link).cookies
            with pytest.raises(requests.HTTPError, match="403"):
                session_from(once)
        finally:
            server.kill()
