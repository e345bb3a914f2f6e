"""Drives headless Chromium by its DevTools protocol, over a pair of pipes."""

import base64
import json
import os
import subprocess

from support import TIMEOUT_SECONDS

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # it cannot start one as root, or in most containers
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    """One tab. `events` holds what it has reported since it opened a page."""

    def __init__(self, profile):
        # Chromium reads descriptor 3 and writes descriptor 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >&2', "sh", *FLAGS]
        self.process = subprocess.Popen(
            [*command, f"--user-data-dir={profile}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.unread, self.events, self.session = b"", [], {}
        clipboard = ["clipboardReadWrite", "clipboardSanitizedWrite"]
        self.send("Browser.grantPermissions", permissions=clipboard)
        tab = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.communicate(timeout=TIMEOUT_SECONDS)  # it leaves when its pipe closes

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self._receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, width=1280, scheme="light"):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.send("Emulation.setEmulatedMedia", features=[preference])
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.reported("Page.loadEventFired"):
            self._receive()

    def reported(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def evaluate(self, expression):
        """Waits for a frame and the events queued by then, which answer the last input."""
        waiting = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
        settled = f"{waiting}.then(() => {expression})"
        reply = self.send(
            "Runtime.evaluate", expression=settled, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        nodes = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"Array.from({nodes}, (node) => node.textContent)")

    def click(self, selector):
        node = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{node}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{node}.getBoundingClientRect().toJSON()")
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)

    def type(self, selector, text):
        self.click(selector)
        self.send("Input.insertText", text=text)

    def screenshot(self, path):
        whole = {**self.send("Page.getLayoutMetrics")["cssContentSize"], "scale": 1}
        image = self.send("Page.captureScreenshot", clip=whole, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(image["data"]))

    def _receive(self):
        while b"\0" not in self.unread:
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has gone; on Debian, `apt install chromium` provides it"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        if message.get("method") == "Page.javascriptDialogOpening":
            raise AssertionError(f"the page opened a dialog: {message}")
        return message
