"""Real Chromium in front of the real app. It can resolve no name but this machine's."""

import json
import os
import shutil

import pytest
from dash.testing.composite import DashComposite
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    NoSuchElementException,
    StaleElementReferenceException,
)
from selenium.webdriver.chrome.options import Options
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests.browser.network import Network
from tests.browser.patient_page import HEADER
from tests.conftest import OWNER_TOKEN
from tests.servers import QUIET_CHROMIUM, ThreadServer
from tests.waiting import TIMEOUT_SECONDS, wait_until

os.environ["SE_AVOID_STATS"] = "true"
if shutil.which("chromedriver"):
    os.environ["SE_OFFLINE"] = "true"


def chromium_options():
    options = Options()
    options.binary_location = shutil.which("chromium") or ""
    for flag in ["--window-size=1440,1100", *QUIET_CHROMIUM]:
        options.add_argument(flag)
    return options


def is_rendering_error(error):
    error_types = (
        ElementClickInterceptedException,
        NoSuchElementException,
        StaleElementReferenceException,
    )
    # During a navigation, chromedriver may report a stale element as an unknown error.
    return isinstance(error, error_types) or "does not belong to the document" in str(error)


class Browser(DashComposite):
    """dash[testing]'s browser, with the verbs of a person at the page."""

    base = None
    expects_errors = False  # a test that provokes failed requests sets this

    def visit(self, path):
        self.driver.get(path if "://" in path else self.base + path)
        self.wait_for_element("main")

    def wait_until(self, condition):
        return wait_until(condition, is_rendering_error)

    def text(self, selector):
        """All that is visible under the selector; empty if nothing matches."""
        return self.wait_until(lambda: ["\n".join(e.text for e in self.find_elements(selector))])[0]

    def assert_text(self, selector, text):
        try:
            self.wait_until(lambda: text in self.text(selector))
        except TimeoutError as error:
            raise AssertionError(f"{text!r} is not in {self.text(selector)!r}") from error

    def click(self, xpath):
        def attempt():
            shown = [e for e in self.driver.find_elements(By.XPATH, xpath) if e.is_displayed()]
            return shown and shown[0].click() is None

        self.wait_until(attempt)

    def click_text(self, text):
        """Click the button, link or label that has this text or accessible name."""
        named = f'normalize-space()="{text}" or @aria-label="{text}"'
        self.click(f"//*[self::button or self::a or self::label or self::summary][{named}]")

    def field(self, label):
        xpath = f'//*[@id=//label[normalize-space()="{label}"]/@for]'
        return self.wait_until(lambda: self.driver.find_element(By.XPATH, xpath))

    def fill(self, label, text):
        self.field(label).send_keys(Keys.CONTROL, "a", Keys.NULL, text or Keys.BACKSPACE)

    def choose(self, name, option):
        """Pick from the drop-down list that has this accessible name."""
        self.click(f'//input[@aria-label="{name}"]')
        self.click(f'//*[@role="option"][normalize-space()="{option}"]')

    def select_option(self, name, option):
        """Pick from the native menu that has this accessible name."""
        menu = self.wait_for_element(f'select[aria-label="{name}"]')
        Select(menu).select_by_visible_text(option)

    def upload(self, path, drop="#upload"):
        self.wait_for_element(f"{drop} input[type=file]").send_keys(str(path))

    def console_errors(self):
        return [e["message"] for e in self.driver.get_log("browser") if e["level"] == "SEVERE"]


@pytest.fixture
def chromium(tmp_path):
    """A browser that has been nowhere yet."""
    downloads = tmp_path / "downloads"
    downloads.mkdir()
    with Browser(
        server=None,
        browser="chrome",
        options=[chromium_options()],
        headless=True,
        download_path=str(downloads),
        wait_timeout=TIMEOUT_SECONDS,
        percy_run=False,
    ) as opened:
        yield opened
        assert opened.expects_errors or opened.console_errors() == []


@pytest.fixture
def browser(app, chromium):
    """Signed in as the owner, on the patient page."""
    with ThreadServer(app) as server:
        chromium.base, chromium.workspace = server.url, app.workspace
        chromium.visit(f"/sign-in?token={OWNER_TOKEN}")
        yield chromium

        assert chromium.expects_errors or chromium.console_errors() == []
        chromium.expects_errors = True  # a page that polls will miss its server


@pytest.fixture
def network(app, browser):
    """Fault injection between `browser` and its server."""
    injector = Network(app.server, browser)
    yield injector
    injector.release_all()


@pytest.fixture
def file(tmp_path):
    def write(text, name="records.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def computed(ime, home_with_model, file):
    """What the command gives for a row, which the page must show too."""

    def explain(row):
        result = ime("explain", file(HEADER + row, "reference.csv"), "--format", "json")
        return json.loads(result.stdout)["patients"][0]

    return explain
