// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Turns pointer, wheel and keys into changes of a timeline's view.

function followKeys(timeline) {
  timeline.frame.addEventListener('keydown', event => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = {
      'w': () => timeline.zoom(0.5), '+': () => timeline.zoom(0.5), '=': () => timeline.zoom(0.5),
      's': () => timeline.zoom(2), '-': () => timeline.zoom(2), '0': () => timeline.showAll(),
      'a': () => timeline.pan(-0.2), 'ArrowLeft': () => timeline.pan(-0.2),
      'd': () => timeline.pan(0.2), 'ArrowRight': () => timeline.pan(0.2),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}

// Dragging pans; on the axis, or with Shift, it chooses a time. A plain wheel scrolls the page.
function followPointer(timeline, row, canvas) {
  const xOf = event => event.clientX - canvas.getBoundingClientRect().left;
  const timeOf = event => timeline.scale().time(xOf(event));
  const probe = event => row.probe(timeOf(event), 3 / timeline.scale().perTime,
      event.clientY - canvas.getBoundingClientRect().top);
  let drag = null;
  const finish = () => {
    drag = null;
    timeline.select(null);
  };
  fill(canvas, {
    pointerdown(event) {
      if (event.button !== 0) return;
      drag = {x: xOf(event), time: timeOf(event), selects: row.isAxis || event.shiftKey};
      canvas.setPointerCapture(event.pointerId);
    },
    pointermove(event) {
      const time = timeOf(event);
      if (drag) drag.moved ||= Math.abs(xOf(event) - drag.x) > 3;
      if (!drag?.moved) {
        const found = probe(event).map(thing => thing.content);
        showTooltip(event, [found, row.trace && found.length !== 0 && el('div.dim',
            `pointer at ${momentText(time - row.trace.shift + row.trace.timeline.start, 6)} ` +
            'on the trace\'s clock')]);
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
      if (!moved) probe(event)[0]?.choose?.();
    },
    pointercancel: finish,
    pointerleave: hideTooltip,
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
  }, []);
}
