# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""An open report, seen and handled as by a reader."""

import json
import re

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

DATA = re.compile(r'(?<=<script id="data" type="application/json">).*?(?=</script>)')


class Page:
    def __init__(self, browser, path, report, theme, edit):
        """`edit` may change the page's data before it is opened."""
        self.browser = browser
        self.report = json.loads(report)
        self.source = path.read_text("ascii")
        if edit:
            data = json.loads(DATA.search(self.source)[0])
            edit(data)
            path = path.with_name("edited.html")
            path.write_text(DATA.sub(lambda _: json.dumps(data), self.source))
        self.emulate(theme)
        browser.get("about:blank")
        browser.get(path.as_uri())
        self.settle()

    def emulate(self, theme):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def settle(self):
        """Until whatever was asked for has been drawn."""
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map(node => node.textContent)", selector)

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def act(self):
        return ActionChains(self.browser, duration=0)

    def perform(self, actions):
        actions.perform()
        self.settle()

    def reveal(self, element):
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def click(self, selector):
        self.reveal(self.one(selector)).click()
        self.settle()

    def press(self, *keys):
        self.perform(self.act().send_keys(*keys))

    def tap(self, actions):
        """With a finger, where the actions would leave the pointer."""
        x, y = self._end_of(actions)
        self.run("hideTooltip()")
        for kind, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent",
                                         {"type": kind, "touchPoints": points})
        self.settle()

    def address(self):
        """Once it has caught up with the view."""
        self.browser.execute_async_script("""
            const look = () => location.hash.includes(arguments[0]) ? arguments[1]()
                                                                    : setTimeout(look, 20);
            look();""", "view={:.6f}-{:.6f}".format(*self.view()))
        return self.browser.current_url

    def view(self):
        """From and to, in seconds, of the first timeline."""
        return tuple(map(float, re.findall(r"-?[\d.]+", self.texts(".range")[0])))

    def in_view(self, element):
        """Whether a reader sees its middle: that is in the window, and nothing lies over it."""
        return self.run("""
            const {x, y, width, height} = arguments[0].getBoundingClientRect();
            const seen = document.elementsFromPoint(x + width / 2, y + height / 2);
            return seen.includes(arguments[0]) &&
                (arguments[0].contains(seen[0]) || seen[0].matches('.band'));""", element)

    def about(self, seconds):
        """As near as a reader can tell on the first timeline, whatever its width and its zoom."""
        begin, end = self.view()
        return pytest.approx(seconds, abs=(end - begin) / 100)

    def marked(self):
        """From and to, in seconds, of the band on the first timeline, by where it is drawn."""
        band, plot = (self.run("return arguments[0].getBoundingClientRect().toJSON()", self.one(s))
                      for s in (".band", ".plot"))
        assert band["width"] > 0
        begin, end = self.view()
        return tuple(begin + (band[edge] - plot["left"]) / plot["width"] * (end - begin)
                     for edge in ("left", "right"))

    def row(self, title, index=0):
        return self.all(f'.title[title="{title}"] + canvas')[index]

    def point(self, canvas, seconds, down=0):
        """Actions that start with the pointer on that time, `down` heights below a row's middle."""
        begin, end = self.view()
        return self.point_at_share(canvas, (seconds - begin) / (end - begin), down)

    def point_at_share(self, canvas, across, down=0):
        size = self.reveal(canvas).size
        return self.act().move_to_element_with_offset(
            canvas, round(across * size["width"]) - size["width"] // 2,
            round(down * size["height"]))

    def drag(self, canvas, seconds, by_seconds):
        begin, end = self.view()
        x = round(by_seconds / (end - begin) * canvas.size["width"])
        self.perform(self.point(canvas, seconds).click_and_hold().move_by_offset(x, 0).release())

    def double_click(self, actions):
        """Where the actions leave the pointer. Selenium's own would depend on the time it takes."""
        x, y = self._end_of(actions)
        for kind in "mousePressed", "mouseReleased":
            self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {
                "type": kind, "x": x, "y": y, "button": "left", "clickCount": 2})
        self.settle()

    def _end_of(self, actions):
        self.run("addEventListener('pointermove', e => window.at = [e.clientX, e.clientY])")
        self.perform(actions)
        return self.run("return at")

    def tooltip(self, actions):
        self.perform(actions)
        return self.one("#tooltip").text

    def columns(self, canvas, colour):
        """Where the canvas shows a colour of the theme: the number of pixels by share of width."""
        return dict(self.run("""
            const [canvas, name] = arguments;
            const wanted = getComputedStyle(canvas).getPropertyValue('--' + name)
                .match(/\\w\\w/g).map(pair => parseInt(pair, 16));
            const copy = canvas.cloneNode().getContext('2d');
            copy.drawImage(canvas, 0, 0);
            const {data, width} = copy.getImageData(0, 0, canvas.width, canvas.height);
            const counts = new Map();
            for (let i = 0; i < data.length; i += 4) {
              if ([...wanted, 255].some((value, n) => Math.abs(value - data[i + n]) > 3)) continue;
              const x = i / 4 % width / width;
              counts.set(x, (counts.get(x) ?? 0) + 1);
            }
            return [...counts];""", canvas, colour))

    def bars(self, canvas, colour):
        """Each stretch of that colour: its middle as a share of the width, and its height."""
        width = canvas.get_property("width")
        heights = {round(x * width): count for x, count in self.columns(canvas, colour).items()}
        firsts = sorted(x for x in heights if x - 1 not in heights)
        lasts = sorted(x for x in heights if x + 1 not in heights)
        return [((first + last) // 2 / width, max(heights[x] for x in range(first, last + 1)))
                for first, last in zip(firsts, lasts)]

    def painted(self, canvas, colour):
        """The times, in seconds, of the columns of a row that show that colour."""
        begin, end = self.view()
        return sorted(begin + x * (end - begin) for x in self.columns(canvas, colour))
