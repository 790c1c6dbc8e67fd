"""Start an installed `ime serve`, follow its link, and fetch every file that the page names."""

import re
import subprocess
import sys
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

command = [sys.argv[1], "serve", "--no-browser", "--port", "0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        link = server.stdout.readline().strip()
        browser = build_opener(HTTPCookieProcessor(), ProxyHandler({}))
        files = re.findall(r'(?:src|href)="(/[^"]+)"', browser.open(link).read().decode())
        served = b"".join(browser.open(urljoin(link, file)).read() for file in files)
        assert b"ime.EvaluationPanel" in served, "the assets are not installed"
    finally:
        server.terminate()
