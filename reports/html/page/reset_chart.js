// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The resets of each controller: a column for each, stacked by phase, and their spread.

function drawResets(canvas, resets, loop) {
  const [width, height, left, top] = [canvas.clientWidth, canvas.clientHeight, 58, 16];
  const bottom = height - 22;
  const context = freshContext(canvas, width, height);
  const longest = resets.reduce((most, reset) => Math.max(most, reset.seconds), 1e-6);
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
  return x => columns[Math.floor((x - left) / pitch)]?.reset;
}

function showReset(reset) {
  reset.trace.view?.show(reset, `Reset ${reset.number} of ${reset.controller}`,
      lanesOfFinding({trace: reset.trace, facts: reset}, reset));
}

function describeReset(reset) {
  return el('div',
      el('b', `Reset ${reset.number}`), resetOutcome(reset),
      reset.stack.map(({paint, seconds}) =>
        el('div', swatch(paint.name), `${timeText(seconds * 1e6)} ${paint.text}`)).reverse());
}

function resetChart(resets, loop) {
  let resetAt = () => undefined;
  const canvas = el('canvas', {
    'role': 'img',
    'aria-label': `${counted(resets.length, 'reset')}, by phase`,
    'pointermove'(event) {
      const reset = resetAt(event.offsetX);
      showTooltip(event, reset && describeReset(reset));
    },
    'pointerleave': hideTooltip,
    'click'(event) {
      hideTooltip();
      const reset = resetAt(event.offsetX);
      if (reset) showReset(reset);
    },
  });
  keepDrawn(canvas, () => resetAt = drawResets(canvas, resets, loop));
  return el('div', canvas, el('ul.legend',
      legendEntries(resets.flatMap(reset => Object.keys(reset.phases))),
      el('li', swatch('median'), 'median'),
      (loop.outliers.length !== 0 || resets.some(reset => reset.failed)) &&
          el('li', el('span.bad', '\u25bc '), 'outlier or failed')));
}

function spreadTable(loop) {
  const time = seconds => timeText(seconds * 1e6);
  const name = phase => phase === 'total' ? el('b', phase) : [swatch(paintOf(phase).name), phase];
  return table(['phase', '#minimum', '#median', '#maximum'], Object.entries(loop.phases).map(
      ([phase, {min, median, max}]) => [name(phase), time(min), time(median), time(max)]));
}

function loopRemarks(resets, {outliers, growth}) {
  const slowest = [...outliers].sort((a, b) => b.seconds - a.seconds).slice(0, 10);
  return el('ul.remarks',
      slowest.map(({reset, seconds, phase, excess_seconds: excess}) => el('li', 'Outlier: ',
          button(`reset ${reset}`, () => showReset(resets[reset - 1]), {class: 'link'}),
          ` took ${timeText(seconds * 1e6)}; ${phase} took ${timeText(excess * 1e6)} more than ` +
          'usual.')),
      outliers.length > slowest.length && el('li', `${grouped(outliers.length)} outliers in all.`),
      growth.map(({what, first, last}) => el('li', what === 'seconds' ?
          `Growth: a reset went from ${timeText(first * 1e6)} to ${timeText(last * 1e6)}.` :
          `Growth: live ${what.slice(0, 2).toUpperCase()}s went from ${first} to ${last}.`)));
}

function resetOutcome({failed, seconds, queues}) {
  return ` ${failed ? 'failed after' : 'took'} ${timeText(seconds * 1e6)}, with ` +
      counted(queues, 'I/O queue');
}

function loneReset(reset) {
  return [
    el('p', button('The reset', () => showReset(reset), {class: 'link'}), resetOutcome(reset), '.'),
    timeBars(Object.entries(reset.phases).map(
        ([phase, seconds]) => ({time: seconds * 1e6, text: phase, paint: paintOf(phase).name}))),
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
        !loop ? loneReset(resets[0]) : el('div.columns',
            el('div', resetChart(resets, loop), loopRemarks(resets, loop)), spreadTable(loop)));
  });
  return panels.length !== 0 && el('section', {id: 'resets'}, el('h2', 'Resets'), panels);
}
