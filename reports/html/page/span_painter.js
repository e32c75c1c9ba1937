// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Draws spans. Those narrower than two pixels are summed up by pixel, which then gets the colour
// that took the most time in it: the number of shapes depends on the width, not on the trace.

const WIDE = 2;

// `strip` has top and height, and may have: `colourOf(label)`, to use other colours than the
// phases'; `ink`, the colour of text, for none to be written without; `skips(label, lane)`.
function paintSpans(context, scale, spanLists, strip) {
  const lists = spanLists.filter(spans => spans.count !== 0);
  if (lists.length === 0) return;
  const {width} = scale;
  const cover = new Float32Array((width + 2) * PAINTS.length);
  const troubled = new Uint8Array(width + 1);
  const bars = [];
  for (const spans of lists) {
    const paints = Int8Array.from(spans.labels,
        label => strip.skips?.(label, spans.lane) ? -1 : label.paint);
    sortOutSpans(spans, paints, scale, {cover, troubled, bars});
  }
  const names = PAINTS.map(paint => strip.colourOf?.({}) ?? paint.name);
  // What is nested comes later, on top.
  bars.sort((a, b) => a.left - b.left || b.length - a.length);
  const taken = new Uint8Array(width + 1);
  for (const {left, right, label} of bars) {
    context.fillStyle = colour(strip.colourOf?.(label) ?? PAINTS[label.paint].name);
    context.fillRect(left, strip.top, right - left - (right - left > 6 ? 0.6 : 0), strip.height);
    taken.fill(1, Math.max(0, Math.round(left)), Math.round(right));
  }
  paintCover(context, cover, taken, names, strip);
  paintTrouble(context, bars, troubled, strip);
  if (strip.ink) writeOnBars(context, bars, strip);
}

// The loop that meets every span in view.
function sortOutSpans(spans, paints, {from, to, perTime, width}, {cover, troubled, bars}) {
  const {begin, end, label, labels} = spans;
  const [first, stop] = spans.around(from, to);
  const stride = PAINTS.length;
  for (let i = first; i < stop; i++) {
    const left = (begin[i] - from) * perTime;
    const right = (end[i] - from) * perTime;
    const paint = paints[label[i]];
    if (right < 0 || paint < 0) continue;
    if (right - left >= WIDE) {
      bars.push({left: Math.max(left, -4), right: Math.min(right, width + 4),
        label: labels[label[i]], length: end[i] - begin[i]});
      continue;
    }
    const x = left > 0 ? left | 0 : 0;
    const inFirst = (right < x + 1 ? right : x + 1) - left;
    cover[x * stride + paint] += inFirst + 1e-9;
    if (right > x + 1) cover[(x + 1) * stride + paint] += right - left - inFirst;
    if (labels[label[i]].troubled) troubled[x] = 1;
  }
}

// A sliver is pale, and does not hide a bar.
function paintCover(context, cover, taken, names, {top, height}) {
  // A change of colour costs more than a rectangle, so the runs of pixels are sorted by theirs.
  const stride = names.length;
  const runs = Array.from({length: 2 * stride}, () => []);
  let previous = -1;
  for (let x = 0; x < taken.length; x++) {
    let look = -1;
    let most = taken[x] ? 0.4 : 0;
    let sum = 0;
    for (let i = 0; i < stride; i++) {
      const share = cover[x * stride + i];
      sum += share;
      if (share > most) {
        most = share;
        look = i;
      }
    }
    if (look >= 0 && sum <= 0.3) look += stride;
    if (look >= 0 && look === previous) runs[look].at(-1).width++;
    else if (look >= 0) runs[look].push({x, width: 1});
    previous = look;
  }
  runs.forEach((own, look) => {
    if (own.length === 0) return;
    context.globalAlpha = look < stride ? 1 : 0.65;
    context.fillStyle = colour(names[look % stride]);
    for (const {x, width} of own) context.fillRect(x, top, width, height);
  });
  context.globalAlpha = 1;
}

function paintTrouble(context, bars, pixels, {top, height}) {
  context.fillStyle = context.strokeStyle = colour('error');
  context.lineWidth = 2;
  pixels.forEach((flag, x) => flag && context.fillRect(x - 0.5, top, 2, height));
  for (const {left, right, label} of bars) {
    if (!label.troubled) continue;
    context.setLineDash(label.outcome === 'open' ? [5, 3] : []);
    context.strokeRect(left + 1, top + 1, right - left - 2, height - 2);
  }
}

function writeOnBars(context, bars, {top, height, ink}) {
  context.fillStyle = colour(ink);
  bars.forEach(({left, right, label, length}, i) => {
    const start = Math.max(left, 0) + 4;
    const end = Math.min(right, bars[i + 1]?.left ?? right) - 5;
    if (end - start < 24) return;
    const time = timeText(length);
    const texts = [`${label.text} ${time}`, time];
    // "nvmf_reg_write32 (Property Set 0x14)" may go by what is in its brackets.
    const gist = label.text.match(/\((.+)\)$/)?.[1];
    if (gist) texts.splice(1, 0, `${gist} ${time}`);
    if (label.troubled) texts.unshift(`${texts[0]}, ${label.note}`);
    writeFitting(context, texts, start, top + height / 2 + 0.5, end - start);
  });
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
