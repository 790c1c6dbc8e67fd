"""Network faults for browser tests: latency, reordered responses and a cut connection."""

import io
import threading
import time
from contextlib import contextmanager

from tests.waiting import TIMEOUT_SECONDS


class HeldResponse:
    """The response to one request, computed by the server but not yet sent."""

    def __init__(self, pattern):
        self.pattern = pattern.encode()
        self.computed = threading.Event()
        self.released = threading.Event()

    def wait_until_computed(self):
        assert self.computed.wait(TIMEOUT_SECONDS), f"No request matched {self.pattern!r}."

    def release(self):
        self.released.set()


class Network:
    """WSGI middleware that delays responses after the server has acted on their requests."""

    def __init__(self, server, browser):
        self.latency_seconds = 0
        self._browser = browser
        self._unmatched, self._holds = [], []
        self._lock = threading.Lock()
        self._application, server.wsgi_app = server.wsgi_app, self._serve

    def hold_response(self, pattern):
        """Hold the response to the next request whose path or body contains `pattern`."""
        hold = HeldResponse(pattern)
        with self._lock:
            self._unmatched.append(hold)
            self._holds.append(hold)
        return hold

    def release_all(self):
        self.latency_seconds = 0
        for hold in self._holds:
            hold.release()

    @contextmanager
    def disconnect(self):
        """Every request from the current tab fails inside the block."""
        self._browser.expects_errors = True
        self._set_offline(True)
        try:
            yield
        finally:
            self._set_offline(False)

    def _set_offline(self, offline):
        self._browser.driver.execute_cdp_cmd("Network.enable", {})
        self._browser.driver.execute_cdp_cmd(
            "Network.emulateNetworkConditions",
            {"offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1},
        )

    def _serve(self, environ, start_response):
        body = environ["wsgi.input"].read()
        environ["wsgi.input"] = io.BytesIO(body)
        request = environ["PATH_INFO"].encode() + b" " + body
        with self._lock:
            hold = next((hold for hold in self._unmatched if hold.pattern in request), None)
            if hold:
                self._unmatched.remove(hold)
        response = self._application(environ, start_response)
        if hold:
            hold.computed.set()
            hold.released.wait(TIMEOUT_SECONDS)
        time.sleep(self.latency_seconds)
        return response
