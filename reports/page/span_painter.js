// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Draws spans. Those narrower than two pixels are summed up by pixel, which then gets the colour
// that took the most time in it: the work of drawing depends on the width, not on the trace.

const WIDE = 2;

function spanTexts(label, length) {
  return [`${label.text} ${timeText(length)}`, timeText(length)];
}

// `strip` has top and height, and may have: `colourOf(label)`, to use other colours than the
// phases'; `ink`, the colour of text, for none to be written without; `skips(label, lane)`.
function paintSpans(context, scale, spanLists, strip) {
  const {from, perTime, width} = scale;
  const cover = new Float32Array((width + 1) * PAINTS.length);
  const troubled = new Uint8Array(width + 1);
  const names = PAINTS.map(paint => paint.name);
  for (const spans of spanLists) {
    const skipped = spans.labels.map(label => strip.skips?.(label, spans.lane));
    for (let [i, stop] = spans.around(from, scale.to); i < stop; i++) {
      const left = (spans.begin[i] - from) * perTime;
      const right = (spans.end[i] - from) * perTime;
      if (right < 0 || skipped[spans.label[i]]) continue;
      const label = spans.labels[spans.label[i]];
      if (right - left >= WIDE) {
        paintWideSpan(context, Math.max(left, -4), Math.min(right, width + 4), label, strip,
            spans.end[i] - spans.begin[i]);
        continue;
      }
      // It may lie in up to three pixels.
      for (let x = Math.max(0, Math.floor(left)); x <= right && x <= width; x++) {
        cover[x * PAINTS.length + label.paint] +=
            Math.min(right, x + 1) - Math.max(left, x) + 1e-9;
        if (label.outcome !== 'done') troubled[x] = 1;
      }
      if (strip.colourOf) names[label.paint] = strip.colourOf(label);
    }
  }
  paintCover(context, cover, names, strip);
  context.fillStyle = colour('error');
  troubled.forEach((flag, x) => flag && context.fillRect(x - 0.5, strip.top, 2, strip.height));
}

function paintWideSpan(context, left, right, label, strip, length) {
  const width = right - left;
  context.fillStyle = colour(strip.colourOf?.(label) ?? PAINTS[label.paint].name);
  context.fillRect(left, strip.top, width > 6 ? width - 0.6 : width, strip.height);
  if (label.outcome !== 'done') {
    context.strokeStyle = colour('error');
    context.lineWidth = 2;
    context.setLineDash(label.outcome === 'open' ? [5, 3] : []);
    context.strokeRect(left + 1, strip.top + 1, width - 2, strip.height - 2);
  }
  if (!strip.ink || width < 30) return;
  const start = Math.max(left, 0) + 4;
  const texts = spanTexts(label, length);
  if (label.outcome !== 'done') texts.unshift(`${texts[0]}, ${label.note}`);
  context.fillStyle = colour(strip.ink);
  writeFitting(context, texts, start, strip.top + strip.height / 2 + 0.5, right - start - 3);
}

// A pixel that is mostly idle is paler.
function paintCover(context, cover, names, {top, height}) {
  let run = {from: 0, paint: -1, alpha: 0};
  const pixels = cover.length / names.length;
  for (let x = 0; x <= pixels; x++) {
    let paint = -1;
    let most = 0;
    let sum = 0;
    for (let i = 0; x < pixels && i < names.length; i++) {
      const share = cover[x * names.length + i];
      sum += share;
      if (share > most) {
        most = share;
        paint = i;
      }
    }
    const alpha = sum > 0.3 ? 1 : 0.65;
    if (paint === run.paint && alpha === run.alpha) continue;
    if (run.paint >= 0) {
      context.globalAlpha = run.alpha;
      context.fillStyle = colour(names[run.paint]);
      context.fillRect(run.from, top, x - run.from, height);
    }
    run = {from: x, paint, alpha};
  }
  context.globalAlpha = 1;
}

function paintMarks(context, scale, spanLists, y) {
  const pixels = new Set();
  for (const spans of spanLists) {
    for (let [i, stop] = spans.around(scale.from, scale.to); i < stop; i++) {
      pixels.add(Math.round(scale.x(spans.begin[i])));
    }
  }
  context.fillStyle = colour('error');
  context.strokeStyle = colour('panel');
  context.lineWidth = 1;
  context.setLineDash([]);
  for (const x of pixels) {
    context.beginPath();
    for (const [dx, dy] of [[-6, 0], [0, -6], [6, 0], [0, 6]]) context.lineTo(x + dx, y + dy);
    context.closePath();
    context.fill();
    context.stroke();
  }
}
