// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The row of a device's live MRs against its limit. lane_rows.js says what a row is.

function mrsText(mrs, limit, exact) {
  const of = limit === 0 ? '; the limit is not known' : ` of ${grouped(limit)}`;
  return `${exact ? '' : 'at least '}${grouped(mrs)}${of}`;
}

// The lowest and highest count in each pixel, and the limit there.
function mrColumns(samples, scale, end) {
  const columns = [];
  let i = Math.max(0, firstIndex(samples.length, n => samples[n].time > scale.from) - 1);
  let held;
  for (let x = 0; x < Math.min(scale.width, scale.x(end)); x++) {
    const column = held ? {low: held.last, high: held.last} : {low: Infinity, high: -1};
    for (; i < samples.length && scale.x(samples[i].time) < x + 1; i++) {
      held = samples[i];
      const before = held.time < scale.from;
      column.low = Math.min(column.low, before ? held.last : held.low);
      column.high = Math.max(column.high, before ? held.last : held.high);
    }
    if (held) columns.push({x, ...column, limit: held.limit});
  }
  return columns;
}

function mrRow({device, samples, exact, peak, limit}, trace) {
  const height = 76;
  const highest = samples.reduce((most, sample) => Math.max(most, sample.high), 1);
  // Against a far limit the curve would be flat.
  const limitFits = limit !== 0 && limit <= 4 * highest;
  const top = limitFits ? Math.max(limit, highest) : highest;
  const y = mrs => height - 3 - mrs / top * (height - 22);
  return {
    title: `MRs on ${device}`,
    subtitle: `peak ${mrsText(peak, limit, exact)}`,
    height,
    draw(context, scale) {
      const columns = mrColumns(samples, scale, trace.end);
      context.fillStyle = colour('area');
      for (const {x, high} of columns) context.fillRect(x, y(high), 1, y(0) - y(high));
      context.fillStyle = colour('accent');
      for (const {x, low, high} of columns) {
        context.fillRect(x, y(high) - 0.75, 1, y(low) - y(high) + 1.5);
      }
      context.fillStyle = colour('error');
      for (const column of columns) {
        if (!limitFits || column.limit === 0 || column.limit > top || column.x % 8 >= 5) continue;
        context.fillRect(column.x, y(column.limit) - 0.75, 1, 1.5);
      }
      if (limitFits) {
        context.fillText(`limit ${grouped(limit)}`, 4, y(limit) - 8);
        return;
      }
      if (peak === 0) return;
      context.globalCompositeOperation = 'destination-over';
      drawDashedLevel(context, 0, scale.width, y(top), 'line');
      context.globalCompositeOperation = 'source-over';
      context.fillStyle = colour('dim');
      const far = limit === 0 ? '' : `, far below the limit of ${grouped(limit)}`;
      context.fillText(`${counted(top, 'MR')}${far}`, 4, y(top) - 8);
    },
    probe(time) {
      const sample = samples[firstIndex(samples.length, i => samples[i].time > time) - 1];
      if (!sample || time > trace.end) return [];
      const content = el('div', el('b', `Live MRs: ${mrsText(sample.last, sample.limit, exact)}`));
      return [{begin: time, end: time, content}];
    },
  };
}
