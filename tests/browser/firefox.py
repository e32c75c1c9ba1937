# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Drives Firefox over WebDriver BiDi, since Debian has no geckodriver."""

import json
import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from itertools import count

import websocket


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self._ids = count(1)
        self.complaints = []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self.command("browsingContext.setViewport", viewport={"width": 1280, "height": 1000})

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            if message["params"]["level"] == "error":
                self.complaints.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def command(self, method, **params):
        return self._send(method, context=self._context, **params)

    def value(self, expression):
        """Once whatever was asked for has been drawn."""
        answer = self._send(
            "script.evaluate", target={"context": self._context}, awaitPromise=True, expression=f"""
                new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))
                    .then(async () => JSON.stringify(await ({expression}) ?? null))""")
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def text(self, selector):
        return self.value(f"document.querySelector({json.dumps(selector)}).textContent")

    def click(self, selector):
        node = f"document.querySelector({json.dumps(selector)})"
        self.value(f"{node}.scrollIntoView({{block: 'center'}})")
        box = self.value(f"{node}.getBoundingClientRect()")
        self._act("pointer", [
            {"type": "pointerMove", "x": round(box["x"] + box["width"] / 2),
             "y": round(box["y"] + box["height"] / 2)},
            {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def press(self, keys):
        self._act("key", [{"type": kind, "value": key}
                          for key in keys for kind in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        self.command("input.performActions",
                     actions=[{"type": device, "id": device, "actions": actions}])


@contextmanager
def running(profile):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox is needed: scripts/install-packages test"
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);\n'
                                     'user_pref("network.proxy.type", 0);\n')
    with subprocess.Popen(
            [program, "--headless", "--no-remote", "--profile", profile,
             "--remote-debugging-port=0"],
            env={"HOME": profile}, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
            text=True) as process:
        try:
            address = next(found[0] for line in process.stderr
                           if (found := re.search(r"ws://127\.0\.0\.1:\d+", line)))
            with closing(websocket.create_connection(
                    f"{address}/session", timeout=300, suppress_origin=True,
                    http_no_proxy=["127.0.0.1"])) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
