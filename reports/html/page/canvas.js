// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What all drawings share: the theme's colours, sharp pixels, and when to draw again.

const colours = new Map();

function colour(name) {
  if (!colours.has(name)) {
    colours.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
  }
  return colours.get(name);
}

// Clears the canvas. The context counts in CSS pixels.
function freshContext(canvas, width, height) {
  const size = [width, height].map(length => Math.round(length * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext('2d');
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width + 1, height + 1);
  context.font = '11px system-ui, sans-serif';
  context.textBaseline = 'middle';
  context.textAlign = 'left';
  return context;
}

// Calls `draw` once the element has a size, and whenever that or the theme changes.
function keepDrawn(element, draw) {
  new ResizeObserver(draw).observe(element);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
    colours.clear();
    draw();
  });
}

// Writes the first of the texts that fits in the room, if any.
function writeFitting(context, texts, x, y, room) {
  const text = room > 24 && texts.find(one => context.measureText(one).width <= room);
  if (text) context.fillText(text, x, y);
}

function drawDashedLevel(context, from, to, y, colourName) {
  context.save();
  context.strokeStyle = colour(colourName);
  context.setLineDash([5, 3]);
  context.beginPath();
  context.moveTo(from, Math.round(y) + 0.5);
  context.lineTo(to, Math.round(y) + 0.5);
  context.stroke();
  context.restore();
}
