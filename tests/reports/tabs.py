"""One browser tab, with the same few actions in Chromium and in Firefox.

Playwright drives only its own build of Firefox, so Firefox is driven by geckodriver.
"""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
GECKODRIVER = shutil.which("geckodriver")


def until(read, wanted=bool):
    """The first value of `read` that is wanted, or the last one after 20 seconds."""
    end = time.monotonic() + 20
    while not wanted(value := read()) and time.monotonic() < end:
        time.sleep(0.05)
    return value


class Tab:
    def texts(self, selector):
        return self.js(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => e.textContent)"
        )

    def expect(self, expression, value):
        last = until(lambda: self.js(expression), lambda got: got == value)
        assert last == value, f"{last!r:.200} is not {value!r:.200}"

    def expect_text(self, selector, text):
        self.expect(f"document.querySelector({json.dumps(selector)})?.textContent", text)


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page = page
        self.open, self.reload, self.back = page.goto, page.reload, page.go_back
        self.js, self.keys, self.fill = page.evaluate, page.keyboard.type, page.fill
        self.click, self.double_click, self.select = page.click, page.dblclick, page.select_option

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 800})

    def load(self, path):
        self.page.set_input_files("#file", path)

    def save(self, path):
        with self.page.expect_download() as download:
            self.click("#save")
        download.value.save_as(path)


class FirefoxTab(Tab):
    def __init__(self, address, downloads):
        self._address, self._downloads = f"http://{address}/session", downloads
        prefs = {
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
            "browser.download.alwaysOpenPanel": False,
            "network.dns.disabled": True,
            "network.proxy.type": 0,
        }
        options = {"binary": FIREFOX, "args": ["-headless"], "prefs": prefs}
        session = self.send("", capabilities={"alwaysMatch": {"moz:firefoxOptions": options}})
        self._address += f"/{session['sessionId']}"

    def send(self, path, method="POST", **body):
        request = Request(self._address + path, json.dumps(body).encode(), method=method)
        request.add_header("Content-Type", "application/json")
        with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def _find(self, selector):
        return self.send("/element", using="css selector", value=selector)

    def _on(self, selector, action, **body):
        [name] = self._find(selector).values()
        self.send(f"/element/{name}/{action}", **body)

    def open(self, url):
        self.send("/url", url=url)

    def reload(self):
        self.send("/refresh")

    def back(self):
        self.send("/back")

    def js(self, expression):
        return self.send("/execute/sync", script=f"return {expression}", args=[])

    def keys(self, keys):
        steps = [{"type": how, "value": key} for key in keys for how in ("keyDown", "keyUp")]
        self.send("/actions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def fill(self, selector, text):
        self._on(selector, "clear")
        self._on(selector, "value", text=text)

    def _centre(self, selector):
        self.js(
            f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block:'center'}})"
        )

    def click(self, selector):
        self._centre(selector)
        self._on(selector, "click")

    def double_click(self, selector):
        self._centre(selector)
        steps = [{"type": "pointerMove", "origin": self._find(selector), "x": 0, "y": 0}]
        steps += [{"type": how, "button": 0} for how in ("pointerDown", "pointerUp") * 2]
        self.send("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def select(self, selector, value):
        self._on(f"{selector} [value={json.dumps(value)}]", "click")

    def resize(self, width):
        self.send("/window/rect", width=width, height=880)

    def load(self, path):
        self._on("#file", "value", text=str(path))

    def save(self, path):
        self.click("#save")
        file = self._downloads / "verdicts.json"
        until(lambda: file.exists() and file.read_bytes().endswith(b"}\n"))
        shutil.move(file, path)


@contextmanager
def firefox(downloads):
    with subprocess.Popen(
        [GECKODRIVER, "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            tab = FirefoxTab(re.search(r"127\.0\.0\.1:\d+", driver.stdout.readline())[0], downloads)
            try:
                yield tab
            finally:
                tab.send("", "DELETE")
        finally:
            driver.terminate()
            driver.wait()
