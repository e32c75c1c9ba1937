// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The rows of controllers, queues and QPs.
//
// A row has a `title` and a `height`; `draw(context, scale)`; and `probe(time, slack)`, which gives
// what lies there as a list of {begin, end, content}, innermost first.

function describeSpan({lane, begin, end, qp, inDriver, label}) {
  const where = [lane.group, lane.name.replace(/^QP .*/, ''), qp !== 0 && `QP ${qp}`];
  const least = label.outcome === 'open' ? 'seen open for ' : '';
  return el('div',
      el('div', label.layer === 'call' && swatch(PAINTS[label.paint].name), el('b', label.text),
          label.layer !== 'mark' && ` ${least}${timeText(end - begin)}`),
      label.note && el(label.outcome === 'done' ? 'div' : 'div.bad', label.note),
      label.driver_function && el('div', `${timeText(inDriver)} in ${label.driver_function}`),
      el('div.dim', [label.layer === 'call' && phaseText(label.phase), ...where, `at ${momentText(begin, 6)}`]
          .filter(Boolean).join(', ')));
}

function probeLanes(lanes, layers, time, slack) {
  const found = [];
  for (const layer of layers) {
    const near = lanes.flatMap(lane => lane.spans[layer].touching(time - slack, time + slack));
    const under = near.filter(span => span.begin <= time && time <= span.end &&
        span.end - span.begin > slack);
    const length = span => span.end - span.begin;
    // Among slivers, the longest is the one that gave the pixel its colour.
    const chosen = under.length !== 0 ? under.sort((a, b) => length(a) - length(b)).slice(0, 3)
                                      : near.sort((a, b) => length(b) - length(a)).slice(0, 2);
    if (layer !== 'life' || found.length === 0) found.push(...chosen);
  }
  return found.map(span => ({begin: span.begin, end: span.end, content: describeSpan(span)}));
}

function layerOf(lanes, layer) {
  return lanes.map(lane => lane.spans[layer]);
}

function paintLives(context, scale, lanes, middle) {
  paintSpans(context, scale, layerOf(lanes, 'life'),
      {top: middle - 1, height: 2, colourOf: label => label.phase === 'down' ? 'down' : 'life'});
}

const COMMAND_STRIP = 13;

function isCommand(label) {
  return label.phase === 'firmware';
}

// The firmware's commands have a strip of their own, under the calls that sent them.
function commandStrip(lanes) {
  const used = ({spans: {call}}) => call.label.some(label => isCommand(call.labels[label]));
  if (!lanes.some(used)) return {height: 0, draw() {}};
  return {
    height: COMMAND_STRIP,
    draw: (context, scale, top) => paintSpans(context, scale, layerOf(lanes, 'call'),
        {top, height: COMMAND_STRIP - 2, ink: 'on-paint', skips: label => !isCommand(label)}),
  };
}

function laneRow(lane, height) {
  const commands = commandStrip([lane]);
  return {
    title: lane.name,
    height: height + commands.height,
    draw(context, scale) {
      const strip = {top: 1, height: height - 2};
      paintLives(context, scale, [lane], height / 2);
      paintSpans(context, scale, [lane.spans.operation], {...strip, colourOf: () => 'operation'});
      paintSpans(context, scale, [lane.spans.call], {...strip, ink: 'on-paint', skips: isCommand});
      commands.draw(context, scale, height);
      paintMarks(context, scale, [lane.spans.mark], height / 2);
    },
    probe: (time, slack) => probeLanes([lane], ['mark', 'call', 'operation', 'life'], time, slack),
  };
}

// A controller's operations, above all their steps in one line.
function controllerRow({name, own, lanes}) {
  const all = [...own, ...lanes];
  const commands = commandStrip(all);
  return {
    title: name,
    height: 42 + commands.height,
    draw(context, scale) {
      paintSpans(context, scale, layerOf(own, 'operation'),
          {top: 4, height: 16, colourOf: () => 'operation', ink: 'text'});
      paintLives(context, scale, own, 30);
      paintSpans(context, scale, layerOf(all, 'call'), {top: 21, height: 18, ink: 'on-paint',
        skips: (label, lane) => isCommand(label) ||
            (lane.name !== '' && ['connect', 'cleanup'].includes(label.phase))});
      commands.draw(context, scale, 40);
      paintMarks(context, scale, layerOf(all, 'mark'), 30);
    },
    probe(time, slack, y) {
      const steps = y < 21 ? [] : probeLanes(all, ['mark', 'call'], time, slack);
      return [...steps, ...probeLanes(own, ['operation', 'life'], time, slack)];
    },
  };
}

// The calls of all lanes of a group at once. They may overlap, so they carry no text.
function summaryRow({name, own, lanes}) {
  const all = [...own, ...lanes];
  return {
    title: name,
    height: 22,
    draw(context, scale) {
      const strip = {top: 5, height: 12};
      paintSpans(context, scale, layerOf(all, 'gap'), {...strip, colourOf: () => 'down'});
      paintSpans(context, scale, layerOf(all, 'call'), strip);
      paintMarks(context, scale, layerOf(all, 'mark'), 11);
    },
    probe: (time, slack) => probeLanes(all, ['mark', 'call', 'gap'], time, slack),
  };
}

// The lanes that the facts of a finding or a reset name.
function lanesOfFinding({trace, facts}, {begin, end}) {
  const all = trace.timeline.lanes;
  const byQp = all.filter(lane => facts.qp_num &&
      lane.spans.life.touching(begin, end).some(life => life.qp === facts.qp_num));
  if (byQp.length !== 0) return byQp;
  return all.filter(lane => lane.group === facts.controller && lane.queue === (facts.queue ?? -1));
}
