// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Lets the pointer, a finger and the keys reach the columns of a chart.

// `columns()` gives them as {x, describe, open}, from left to right; `open` may be left out.
// One that `standsOut` draws the pointer, since it may be a single pixel wide.
function followChart(canvas, columns) {
  let current;
  const nearest = ({offsetX}) => {
    const distance = ({x, standsOut}) => Math.abs(x - offsetX - 0.5) - (standsOut ? 4 : 0);
    return columns().reduce((best, column) => distance(column) < distance(best) ? column : best);
  };
  const point = (column, event) => {
    current = column;
    const {left, top} = canvas.getBoundingClientRect();
    showTooltip(event ?? {clientX: left + column.x, clientY: top}, column.describe());
  };
  const open = () => {
    hideTooltip();
    current?.open?.();
  };
  canvas.tabIndex = 0;
  listen(canvas, {
    pointermove: event => event.pointerType !== 'touch' && point(nearest(event), event),
    pointerleave: hideTooltipOfMouse,
    blur: hideTooltip,
    // A first tap only reads a column.
    pointerup(event) {
      const again = nearest(event) === current;
      point(nearest(event), event);
      if (event.button === 0 && current.open && (again || event.pointerType !== 'touch')) open();
    },
    keydown(event) {
      const all = columns();
      const at = all.indexOf(current);
      const next = new Map([['ArrowLeft', at - 1], ['ArrowRight', at + 1], ['Home', 0],
        ['End', all.length - 1]]).get(event.key);
      if (event.altKey || (next === undefined && !['Enter', 'Escape'].includes(event.key))) return;
      event.preventDefault();
      if (event.key === 'Enter') open();
      else if (event.key === 'Escape') hideTooltip();
      else point(all[Math.max(0, Math.min(all.length - 1, next))]);
    },
  });
}
