// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Turns pointer, wheel and keys into changes of a timeline's view.

// The keyboard's place in a timeline: a row, and a thing in it. It finds things as a pointer does.
class Cursor {
  constructor(timeline) {
    this.timeline = timeline;
  }

  leave() {
    this.row?.element.classList.remove('current');
    this.row = this.thing = null;
    this.timeline.select(null);
    hideTooltip();
  }

  changeRow(by) {
    const rows = this.timeline.rows.filter(row => !row.isAxis && !row.element.parentNode.hidden);
    // They were not made in the order in which they stand.
    rows.sort((a, b) => a.element.compareDocumentPosition(b.element) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1);
    const row = rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(this.row) + by))];
    this.leave();
    this.row = row;
    row?.element.classList.add('current');
    row?.element.scrollIntoView({block: 'nearest'});
  }

  step(by) {
    const scale = this.timeline.scale();
    const from = this.thing ? Math.round(scale.x(this.time)) : by > 0 ? -1 : scale.width + 1;
    const start = Math.max(-1, Math.min(scale.width + 1, from));
    for (let x = start + by; x >= 0 && x <= scale.width; x += by) {
      const things = this.row.probe(scale.time(x), 1 / scale.perTime, this.row.height - 1);
      const text = things[0]?.content.textContent;
      if (!text || text === this.thing?.content.textContent) continue;
      [this.thing, this.time] = [things[0], scale.time(x)];
      this.timeline.select(this.thing);
      const {left, bottom} = this.row.canvas.getBoundingClientRect();
      showTooltip({clientX: left + x, clientY: bottom - 14}, things.map(thing => thing.content));
      return;
    }
  }

  open() {
    const {thing} = this;
    if (thing?.choose) thing.choose();
    else if (thing) this.timeline.frameTime(thing, 1000);
    else this.row?.element.querySelector('.toggle')?.click();
  }
}

function followKeys(timeline) {
  const cursor = new Cursor(timeline);
  const sideways = by => cursor.row ? cursor.step(by) : timeline.pan(by * 0.2);
  const actions = new Map(Object.entries({
    'w': () => timeline.zoom(0.5), '+': () => timeline.zoom(0.5), '=': () => timeline.zoom(0.5),
    's': () => timeline.zoom(2), '-': () => timeline.zoom(2), '0': () => timeline.showAll(),
    'a': () => timeline.pan(-0.2), 'ArrowLeft': () => sideways(-1),
    'd': () => timeline.pan(0.2), 'ArrowRight': () => sideways(1),
    'ArrowUp': () => cursor.changeRow(-1), 'ArrowDown': () => cursor.changeRow(1),
    'Enter': () => cursor.open(), 'Escape': () => cursor.leave(),
    'n': () => timeline.stepFinding(1), 'p': () => timeline.stepFinding(-1),
    '/': () => timeline.log.search.focus(),
  }));
  listen(timeline.frame, {
    keydown(event) {
      const action = actions.get(event.key.length === 1 ? event.key.toLowerCase() : event.key);
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === 'Enter' && event.target !== timeline.frame) return;
      event.preventDefault();
      action();
    },
    blur: () => cursor.leave(),
  });
}

// Dragging pans; on the axis, or with Shift, it chooses a time. A plain wheel scrolls the page.
function followPointer(timeline, row, canvas) {
  const xOf = event => event.clientX - canvas.getBoundingClientRect().left;
  const timeOf = event => timeline.scale().time(xOf(event));
  const probe = event => row.probe(timeOf(event),
      (event.pointerType === 'touch' ? 10 : 3) / timeline.scale().perTime,
      event.clientY - canvas.getBoundingClientRect().top);
  const describe = event => {
    const found = probe(event).map(thing => thing.content);
    showTooltip(event, [found, row.trace && found.length !== 0 && el('div.dim',
        `pointer at ${momentText(timeOf(event) - row.trace.shift + row.trace.timeline.start, 6)} ` +
        'on the trace\'s clock')]);
  };
  let drag = null;
  const finish = () => {
    drag = null;
    timeline.select(null);
  };
  listen(canvas, {
    pointerdown(event) {
      if (event.button !== 0) return;
      drag = {x: xOf(event), time: timeOf(event), selects: row.isAxis || event.shiftKey};
      canvas.setPointerCapture(event.pointerId);
    },
    pointermove(event) {
      const time = timeOf(event);
      if (drag) drag.moved ||= Math.abs(xOf(event) - drag.x) > 3;
      if (!drag?.moved) {
        describe(event);
      } else if (drag.selects) {
        timeline.select({begin: Math.min(time, drag.time), end: Math.max(time, drag.time)});
        showTooltip(event, timeText(Math.abs(time - drag.time)));
      } else {
        hideTooltip();
        timeline.pan((drag.time - time) / (timeline.to - timeline.from));
      }
    },
    pointerup(event) {
      if (!drag) return;
      const {moved, selects, time} = drag;
      finish();
      hideTooltip();
      if (moved && selects) timeline.setView(...[time, timeOf(event)].sort((a, b) => a - b));
      if (moved) return;
      const [thing] = probe(event);
      if (thing?.choose) thing.choose();
      else describe(event);
    },
    pointercancel: finish,
    pointerleave: hideTooltipOfMouse,
    dblclick(event) {
      const [thing] = probe(event);
      if (thing && thing.end > thing.begin) timeline.frameTime(thing);
      else timeline.zoom(0.25, timeOf(event));
    },
    wheel(event) {
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      if (event.ctrlKey || event.metaKey) {
        timeline.zoom(Math.exp(event.deltaY * unit / 250), timeOf(event));
      } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        timeline.pan(event.deltaX * unit / canvas.clientWidth);
      } else {
        return;
      }
      event.preventDefault();
      hideTooltip();
    },
  });
}
