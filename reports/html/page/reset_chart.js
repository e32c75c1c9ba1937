// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The resets of each controller: a column for each, stacked by phase, and their spread.

function slowestOf(resets) {
  return resets.reduce((most, reset) => reset.seconds > most.seconds ? reset : most);
}

// Returns each column's reset, and where it is.
function drawResets(canvas, resets, loop) {
  const [width, height, left, top] = [canvas.clientWidth, canvas.clientHeight, 58, 30];
  const bottom = height - 22;
  const context = freshContext(canvas, width, height);
  const slowest = slowestOf(resets);
  const longest = Math.max(slowest.seconds, 1e-6);
  const step = roundStep(longest / 5);
  const levels = Math.ceil(longest / step);
  const y = seconds => bottom - seconds / (levels * step) * (bottom - top);
  context.textAlign = 'right';
  for (let level = 0; level <= levels; level++) {
    context.fillStyle = colour('grid');
    context.fillRect(left, Math.round(y(level * step)), width - left, 1);
    context.fillStyle = colour('dim');
    const [unit, factor] = step >= 0.5 ? ['s', 1] : ['ms', 1000];
    const value = Number((level * step * factor).toPrecision(6));
    context.fillText(`${grouped(value)} ${unit}`, left - 6, y(level * step));
  }

  // With more resets than pixels, a column shows the slowest of its own.
  const count = Math.max(1, Math.min(resets.length, width - left));
  const pitch = Math.min(160, (width - left) / count);
  const outliers = new Set(loop.outliers.map(outlier => resets[outlier.reset - 1]));
  const columns = [];
  resets.forEach((reset, i) => {
    const column = columns[Math.floor(i * count / resets.length)] ??= {reset};
    if (reset.seconds > column.reset.seconds) column.reset = reset;
    column.odd ||= reset.failed || outliers.has(reset);
  });
  context.textAlign = 'center';
  columns.forEach(({reset, odd}, i) => {
    const inset = pitch > 4 ? pitch * 0.14 : 0;
    const [x, next] = [i * pitch + inset, (i + 1) * pitch - inset].map(at => Math.round(left + at));
    let sum = 0;
    for (const {paint, seconds} of reset.stack) {
      context.fillStyle = colour(paint.name);
      context.fillRect(x, y(sum + seconds), next - x, y(sum) - y(sum + seconds));
      sum += seconds;
    }
    context.fillStyle = colour('error');
    if (odd) context.fillText('\u25bc', (x + next) / 2, y(sum) - 7);
    if (reset !== slowest) return;
    context.fillStyle = colour('text');
    if (!odd) context.fillText('\u25bc', (x + next) / 2, y(sum) - 7);
    context.fillText('slowest', Math.min(width - 22, (x + next) / 2), y(sum) - 20);
  });
  const resetsPerPixel = resets.length / (pitch * count);
  const every = roundStep(Math.max(1, 40 * resetsPerPixel));
  context.fillStyle = colour('dim');
  for (let number = every; number <= resets.length; number += every) {
    const x = Math.min(width - 14, left + (number - 0.5) / resetsPerPixel);
    context.fillText(number, x, bottom + 12);
  }
  context.fillText('reset', left / 2, bottom + 12);
  drawDashedLevel(context, left, width, y(loop.phases.total.median), 'text');
  return columns.map(({reset, odd}, i) =>
    ({reset, x: left + (i + 0.5) * pitch, standsOut: odd || reset === slowest}));
}

function describeReset(reset) {
  return el('div',
      el('b', `Reset ${reset.number}`), resetOutcome(reset),
      reset.stack.map(({paint, seconds}) =>
        el('div', swatch(paint.name), `${timeText(seconds * 1e6)} ${paint.text}`)).reverse());
}

function resetChart(resets, loop, address) {
  let columns = [];
  const canvas = el('canvas',
      {'role': 'img', 'aria-label': `${counted(resets.length, 'reset')}, by phase`});
  followChart(canvas, () => columns);
  keepDrawn(canvas, () => columns = drawResets(canvas, resets, loop).map(({reset, ...place}) =>
    ({...place, describe: () => describeReset(reset), open: () => address.choose(reset)})));
  return el('div', canvas, el('ul.legend',
      legendEntries(resets.flatMap(reset => Object.keys(reset.phases))),
      el('li', swatch('median'), 'median'),
      (loop.outliers.length !== 0 || resets.some(reset => reset.failed)) &&
          el('li', el('span.bad', '\u25bc '), 'outlier or failed')),
  el('p.hint', 'Click a reset, or tap it twice, to see it on the timeline. Keys: \u2190, \u2192, ' +
      'Home and End choose one, and Enter shows it.'));
}

function spreadTable(loop) {
  const time = seconds => timeText(seconds * 1e6);
  const name = phase => phase === 'total' ? el('b', phase)
                                          : [swatch(paintOf(phase).name), phaseText(phase)];
  return table(['phase', '#minimum', '#median', '#maximum'], Object.entries(loop.phases).map(
      ([phase, {min, median, max}]) => [name(phase), time(min), time(median), time(max)]));
}

function loopRemarks(resets, {outliers, growth}, address) {
  const link = reset => button(`reset ${reset.number}`, () => address.choose(reset), {class: 'link'});
  const worst = [...outliers].sort((a, b) => b.seconds - a.seconds).slice(0, 10);
  const slowest = slowestOf(resets);
  return el('ul.remarks',
      el('li', 'Slowest: ', link(slowest), resetOutcome(slowest), '.'),
      worst.map(({reset, seconds, phase, excess_seconds: excess}) => el('li', 'Outlier: ',
          link(resets[reset - 1]), ` took ${timeText(seconds * 1e6)}; ${phaseText(phase)} took ` +
          `${timeText(excess * 1e6)} more than usual.`)),
      outliers.length > worst.length && el('li', `${grouped(outliers.length)} outliers in all.`),
      growth.map(text => el('li', `Growth: ${text}`)));
}

function resetOutcome({failed, seconds, queues}) {
  return ` ${failed ? 'failed after' : 'took'} ${timeText(seconds * 1e6)}, with ` +
      counted(queues, 'I/O queue');
}

function loneReset(reset, address) {
  return [
    el('p', button('The reset', () => address.choose(reset), {class: 'link'}),
        resetOutcome(reset), '.'),
    timeBars(Object.entries(reset.phases).map(([phase, seconds]) =>
      ({time: seconds * 1e6, text: phaseText(phase), paint: paintOf(phase).name}))),
  ];
}

function resetsSection(report) {
  const byController = new Map();
  for (const reset of report.resets) {
    const key = `${report.traces.indexOf(reset.trace)} ${reset.controller}`;
    if (!byController.has(key)) byController.set(key, []);
    reset.number = byController.get(key).push(reset);
    const phases = Object.entries(reset.phases);
    reset.stack = PAINTS.map(paint => ({paint, seconds: phases.reduce(
        (sum, [phase, seconds]) => paintOf(phase) === paint ? sum + seconds : sum, 0)}))
        .filter(({seconds}) => seconds > 0);
  }
  const panels = [...byController.values()].map(resets => {
    const [{trace, controller}] = resets;
    const loop = report.reset_loops.find(
        known => known.trace === trace && known.controller === controller);
    return el('div.panel.resets',
        el('h3', `${counted(resets.length, 'reset')} of ${controller} `,
            report.traces.length > 1 && el('span.dim', trace.name)),
        !loop ? loneReset(resets[0], report.address) : el('div.columns',
            el('div', resetChart(resets, loop, report.address),
                loopRemarks(resets, loop, report.address)), spreadTable(loop)));
  });
  return panels.length !== 0 && el('section', {id: 'resets'}, el('h2', 'Resets'), panels);
}
