// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The rows of the axis, tests and the kernel log. lane_rows.js says what a row is.

function axisRow() {
  return {
    title: 'seconds',
    height: 24,
    draw(context, scale) {
      const digits = Math.max(0, 6 - Math.floor(Math.log10(scale.step) + 1e-9));
      context.fillStyle = colour('dim');
      for (const time of scale.ticks) {
        const x = scale.x(time) + 4;
        writeFitting(context, [(time / 1e6).toFixed(digits)], x, 13, scale.width - x);
      }
    },
    probe: () => [],
  };
}

function within(items, from, to) {
  return items.filter(item => item.end >= from && item.begin <= to);
}

function testsRow(tests) {
  return {
    title: 'tests',
    height: 20,
    draw(context, scale) {
      for (const test of within(tests, scale.from, scale.to)) {
        const left = Math.max(0, scale.x(test.begin));
        const width = Math.max(1, Math.min(scale.width, scale.x(test.end)) - left - 1);
        context.fillStyle = colour(test.status === 'fail' ? 'error' : 'operation');
        context.fillRect(left, 2, width, 16);
        context.fillStyle = colour(test.status === 'fail' ? 'panel' : 'text');
        writeFitting(context, [`${test.test} ${test.status}`, test.test],
            left + 4, 10.5, width - 6);
      }
    },
    probe: (time, slack) => within(tests, time - slack, time + slack).slice(0, 3).map(test => ({
      begin: test.begin, end: test.end,
      content: el('div', el('b', test.test), ` ${test.variant} ${test.status}`),
    })),
  };
}

function linesBetween(lines, from, to) {
  return lines.slice(firstIndex(lines.length, i => lines[i].time >= from),
      firstIndex(lines.length, i => lines[i].time > to));
}

// With its stamp, since the same words come at other times too.
function quotes({evidence}, {trace, text}) {
  return evidence.includes(text) || evidence.includes(`${trace.file}: ${text}`);
}

function logRow(lines) {
  return {
    title: 'kernel log',
    height: 20,
    draw(context, scale) {
      const pixels = {plain: new Set(), warning: new Set(), error: new Set()};
      for (const line of linesBetween(lines, scale.from, scale.to)) {
        pixels[line.tone].add(Math.round(scale.x(line.time)));
      }
      for (const [tone, xs] of Object.entries(pixels)) {
        context.fillStyle = colour(tone === 'plain' ? 'dim' : tone);
        const height = tone === 'plain' ? 8 : 16;
        for (const x of xs) context.fillRect(x - 1, 10 - height / 2, 2, height);
      }
    },
    probe(time, slack) {
      const near = linesBetween(lines, time - slack, time + slack);
      if (near.length === 0) return [];
      const content = el('div', near.slice(0, 8).map(line => el('div.code', line.text)),
          near.length > 8 && el('div.dim', `and ${grouped(near.length - 8)} more`));
      return [{begin: near[0].time, end: near.at(-1).time, content}];
    },
  };
}
