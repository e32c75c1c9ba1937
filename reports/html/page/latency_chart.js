// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Each queue's latency over time, and the slowest requests.

const STAGES = [
  {key: 'command', text: 'command to reply', paint: 'command'},
  {key: 'wire', text: 'post to completion', paint: 'disconnect'},
  {key: 'backing_device', text: 'backing device', paint: 'backing'},
];

// The axis is logarithmic, since a stall is a thousand times the usual.
function drawLatency(canvas, {points, trace}) {
  const [width, height, left, top] = [canvas.clientWidth, canvas.clientHeight, 58, 10];
  const [right, bottom] = [width - 16, height - 22];
  const context = freshContext(canvas, width, height);
  const all = points.flatMap(([, stages]) => Object.values(stages).filter(Boolean));
  const power = seconds => Math.log10(Math.max(seconds, 1e-6) * 1e6);
  const least = Math.floor(Math.min(...all.map(one => power(one.median_seconds))));
  const most = Math.max(least + 1, Math.ceil(Math.max(...all.map(one => power(one.max_seconds)))));
  const span = Math.max(trace.seconds * 1e6, 1);
  const x = time => left + time / span * (right - left);
  const y = level => bottom - (level - least) / (most - least) * (bottom - top);

  context.textAlign = 'right';
  for (let level = least; level <= most; level++) {
    context.fillStyle = colour('grid');
    context.fillRect(left, Math.round(y(level)), right - left, 1);
    context.fillStyle = colour('dim');
    context.fillText(timeText(10 ** level).replace(/\.0+ /, ' '), left - 6, y(level));
  }
  context.textAlign = 'center';
  const step = roundStep(span / Math.max(1, (right - left) / 70));
  for (let time = 0; time <= span; time += step) {
    context.fillText(momentText(time, step < 1e6 ? 1 : 0), x(time), bottom + 12);
  }
  STAGES.forEach(({key, paint}, place) => {
    context.fillStyle = colour(paint);
    for (const [time, {[key]: figures}] of points) {
      if (!figures) continue;
      const at = Math.round(x(time)) + 3 * (place - 1);
      const [median, p99, max] = [figures.median_seconds, figures.p99_seconds, figures.max_seconds]
          .map(seconds => y(power(seconds)));
      context.fillRect(at, max, 1, median - max);
      context.fillRect(at - 1, p99, 3, median - p99);
      context.fillRect(at - 3, median - 3, 7, 6);
    }
  });
  return points.map(([time, stages]) =>
    ({x: x(time), describe: () => [el('b', `Up to ${momentText(time)}`), stageTable(stages)]}));
}

function stageTable(stages) {
  return table(['', '#requests', '#median', '#99%', '#maximum'],
      STAGES.filter(({key}) => stages[key]).map(({key, text, paint}) => [
        [swatch(paint), text], grouped(stages[key].requests),
        ...['median', 'p99', 'max'].map(name => timeText(stages[key][`${name}_seconds`] * 1e6)),
      ]));
}

function latencyChart(queue) {
  let columns = [];
  const canvas = el('canvas',
      {'role': 'img', 'aria-label': `The latency of ${queue.queue} over time`});
  followChart(canvas, () => columns);
  keepDrawn(canvas, () => columns = drawLatency(canvas, queue));
  return el('div.columns',
      el('div', canvas, el('p.dim', 'A block is the median, the bar reaches the 99th percentile, ' +
          'and the line the maximum.')),
      el('div', stageTable(queue.stages),
          queue.spent_text && el('p.spent', `The time is spent ${queue.spent_text}.`)));
}

function slowestTable(slowest, address) {
  return table(['#took', 'queue', 'spent', 'meanwhile'], slowest.map(slow => [
    button(timeText(slow.seconds * 1e6), () => address.choose(slow), {class: 'link'}),
    slow.queue, slow.spent_text, slow.meanwhile.map(text => el('div', text)),
  ]));
}

function latencySection({latency, traces, address}) {
  const queues = latency.queues.filter(
      ({points}) => points.some(([, stages]) => Object.values(stages).some(Boolean)));
  if (queues.length === 0) return false;
  queues.sort((a, b) => a.told_by_host - b.told_by_host);
  const shown = el('div', latencyChart(queues[0]));
  const choice = el('select', {
    'aria-label': 'Queue',
    'change': () => put(shown, latencyChart(queues[choice.selectedIndex])),
  }, queues.map(({queue, trace}) => el('option', queue, traces.length > 1 && ` in ${trace.name}`)));
  return el('section', {id: 'latency'}, el('h2', 'Latency'),
      el('div.panel.resets', el('h3', choice), shown),
      latency.slowest.length !== 0 &&
          el('div.panel.long', el('h3', 'Slowest requests'), slowestTable(latency.slowest, address)));
}
