// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The rows of the axis, findings, tests and the kernel log. lane_rows.js says what a row is.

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

function findingsRow(findings, choose) {
  // The first finding is drawn last, on top.
  const items = findings.flatMap(
      finding => finding.moments.map(moment => ({...moment, finding, moment}))).reverse();
  return {
    title: 'findings',
    height: 24,
    draw(context, scale) {
      const drawn = new Set();
      for (const {begin, end, finding, moment} of within(items, scale.from, scale.to)) {
        const left = Math.round(Math.max(0, scale.x(begin)));
        const right = Math.round(Math.min(scale.width, scale.x(end)));
        const key = `${finding.number} ${left} ${right}`;
        if (drawn.has(key)) continue;
        drawn.add(key);
        context.fillStyle = colour(finding.tone);
        context.fillRect(left, 20, Math.max(2, right - left), 3);
        // The title's figures are those of one repeat.
        const texts = [finding.kind];
        if (moment === finding.moment) texts.unshift(`${finding.kind}: ${finding.title}`);
        const x = Math.min(left, scale.width - 18);
        const next = finding.moments[firstIndex(finding.moments.length,
            i => finding.moments[i].begin > begin)];
        const room = (findings.length > 1 ? right : next ? scale.x(next.begin) : scale.width) - x;
        writeFitting(context, texts, x + 23, 11, room - 26);
        context.fillRect(x, 3, 18, 17);
        context.fillStyle = colour('panel');
        context.textAlign = 'center';
        context.fillText(finding.number, x + 9, 12);
        context.textAlign = 'left';
      }
    },
    // A flag is six times as wide as the slack.
    probe: (time, slack) => within(items, time - 6 * slack, time + slack).slice(-3).reverse().map(
        ({begin, end, finding, moment}) => ({begin, end, choose: () => choose(finding, moment),
          content: el('div', el('b', `${finding.kind}: `), finding.title,
              el('div.dim', moment === finding.moment ? '' : 'a repeat of this, ',
                  `at ${momentText(begin, 6)}`))})),
  };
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

// As dmesg prints it. A pasted log may have had the time of day instead, or no time.
function quotedLine({trace, time, stamp, text}) {
  const sinceBoot = Math.abs(trace.timeline.start + time - trace.shift - stamp) < 1e6;
  if (trace.source === 'log' && !sinceBoot) return text;
  const seconds = String(Math.floor(stamp / 1e6)).padStart(5);
  return `[${seconds}.${String(stamp % 1e6).padStart(6, '0')}] ${text}`;
}

function quotes(finding, line) {
  const text = line.trace.source === 'log' ? line.text : quotedLine(line);
  return finding.evidence.some(evidence => evidence.endsWith(text));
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
      const content = el('div', near.slice(0, 8).map(line => el('div.code', quotedLine(line))),
          near.length > 8 && el('div.dim', `and ${grouped(near.length - 8)} more`));
      return [{begin: near[0].time, end: near.at(-1).time, content}];
    },
  };
}
