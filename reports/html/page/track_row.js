// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The row of a port that was down, or of a counter that rose. lane_rows.js says what a row is.

function trackRow({device, name, stretches}) {
  const total = stretches.reduce((sum, {rise}) => sum + rise, 0);
  const highest = stretches.reduce((most, {rise}) => Math.max(most, rise), 1);
  const height = 32;
  return {
    title: name,
    subtitle: total === 0 ? device : `${device}, +${grouped(total)}`,
    height,
    draw(context, scale) {
      context.fillStyle = colour('life');
      context.fillRect(0, total === 0 ? height / 2 - 1 : height - 3, scale.width, total === 0 ? 2 : 1);
      for (const {begin, end, rise} of within(stretches, scale.from, scale.to)) {
        const left = Math.max(0, scale.x(begin));
        const width = Math.max(2, Math.min(scale.width, scale.x(end)) - left);
        const tall = rise === 0 ? 18 : Math.max(2, rise / highest * (height - 6));
        context.fillStyle = colour(rise === 0 ? 'error' : 'warning');
        context.fillRect(left, rise === 0 ? 7 : height - 3 - tall, width, tall);
        context.fillStyle = colour('panel');
        if (rise === 0) writeFitting(context, [`down ${timeText(end - begin)}`], left + 4, 16.5, width - 6);
      }
    },
    probe: (time, slack) => within(stretches, time - slack, time + slack).slice(-2).reverse().map(
        ({begin, end, rise}) => ({begin, end, content: el('div', el('b', `${name} of ${device}`),
            rise === 0 ? ` was down for ${timeText(end - begin)}` : ` rose by ${grouped(rise)}`,
            el('div.dim', `${rise === 0 ? 'from' : 'within'} ${momentText(begin)} to ${momentText(end)}`))})),
  };
}
