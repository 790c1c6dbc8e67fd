"""Makes the manual's pictures from the running app: `python -m docs.screenshots`."""

import tempfile
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.browser import chromium
from tests.servers import ProcessServer

IMAGES = Path(__file__).with_name("images")
CHART = ".js-plotly-plot .main-svg"


def picture(page: Page, name: str) -> None:
    page.wait_for_selector(CHART)
    page.mouse.move(0, 0)
    page.wait_for_timeout(1500)
    page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        home = f"{folder}/home"
        with ProcessServer(home) as server:
            page = browser.new_page(viewport={"width": 1440, "height": 990})
            page.set_default_timeout(300_000)
            page.goto(server.link)
            for answer in ("Agree: Positive nodes", "Agree: Tumour size", "Disagree: Grade"):
                page.click(f'[aria-label^="{answer}"]')
            page.click("text=Too small")
            page.keyboard.press("Escape")
            page.click("#risk")
            picture(page, "patient")

            page.goto(f"{server.url}/model")
            picture(page, "model")
            page.goto(f"{server.url}/studies")
            page.click("main >> text=Table 5")
            picture(page, "study")
            page.goto(f"{server.url}/gallery/disjunction")
            picture(page, "gallery")


if __name__ == "__main__":
    main()
