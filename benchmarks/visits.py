"""Timing a dashboard from outside, by the clock, in the same way for ours and for the peer."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from statistics import quantiles
from typing import Any
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import Browser, Page

Figures = dict[str, float]
CLIENTS, REQUESTS = 10, 30
CHART = ".js-plotly-plot .barlayer .point"

# From a change of the input until the frame in which the chart has other bars.
EDIT = """async ([input, chart, value]) => {
  const plot = () => document.querySelector(`${chart} .js-plotly-plot`);
  const bars = () => JSON.stringify(plot()?._fullData?.map((trace) => [trace.x, trace.y]));
  const box = document.querySelector(input), before = bars(), start = performance.now();
  if (box.type === "radio") document.querySelectorAll(`[name="${box.name}"]`)[value].click();
  else {
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(box, value);
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }
  while (!bars() || bars() === before) {
    if (performance.now() - start > 20000) throw new Error(`${input} redrew nothing`);
    await new Promise(requestAnimationFrame);
  }
  return performance.now() - start;
}"""
BYTES = "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"


@dataclass(frozen=True)
class Server:
    link: str
    process: psutil.Process
    start: Figures


@contextmanager
def served(command: list[str], browser: Browser) -> Iterator[Server]:
    began = time.perf_counter()
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            link = next(line.strip() for line in server.stdout or () if line.startswith("http"))
            serving = time.perf_counter() - began
            first = serving + page_load(browser, link)["Page load to first chart, s"]
            start = {"Start to serving, s": serving, "Start to first chart, s": first}
            yield Server(link, psutil.Process(server.pid), start)
        finally:
            server.terminate()


def new_page(browser: Browser) -> Page:
    """With an empty cache."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    return page


def page_load(browser: Browser, link: str) -> Figures:
    with new_page(browser) as page:
        began = time.perf_counter()
        page.goto(link, wait_until="commit")
        page.wait_for_selector(CHART, state="attached")
        seconds = time.perf_counter() - began
        return {"Page load to first chart, s": seconds, "Page load, MB": page.evaluate(BYTES) / 1e6}


def edit(page: Page, input: str, chart: str, value: str | int) -> float:
    """Milliseconds. The value for a group of radio buttons is the place of one of them."""
    page.wait_for_timeout(400)
    return float(page.evaluate(EDIT, [input, chart, value]))


def crowd(
    server: Server, page: Page, act: Callable[[], object], mark: str, vary: Callable[[Any], None]
) -> Figures:
    """Replays the request of one edit from many clients, each time for another patient."""
    with page.expect_request(lambda request: mark in (request.post_data or "")[:400]) as caught:
        act()
    address, body = urlsplit(caught.value.url), caught.value.post_data or ""
    wanted = ("cookie", "x-csrftoken", "content-type", "accept-encoding")
    headers = {name: text for name, text in caught.value.all_headers().items() if name in wanted}
    page.wait_for_timeout(1500)  # for what else that edit set off

    def client(_: int) -> list[float]:
        connection, times = HTTPConnection(address.netloc), []
        for _ in range(REQUESTS):
            vary(request := json.loads(body))
            began = time.perf_counter()
            connection.request("POST", address.path, json.dumps(request).encode(), headers)
            response = connection.getresponse()
            assert response.status == 200 and len(response.read()) > 500
            times.append(time.perf_counter() - began)
        return times

    began, used = time.perf_counter(), sum(server.process.cpu_times()[:2])
    with ThreadPoolExecutor(CLIENTS) as pool:
        times = [each for times in pool.map(client, range(CLIENTS)) for each in times]
    seconds, used = time.perf_counter() - began, sum(server.process.cpu_times()[:2]) - used
    return {
        "10 clients, patients a second": len(times) / seconds,
        "10 clients, p95, ms": 1000 * quantiles(times, n=20)[-1],
        "10 clients, server's CPU ms a patient": 1000 * used / len(times),
        "Server's memory, MB": server.process.memory_info().rss / 1e6,
    }
