// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Unpacks what reports/html/timeline_json.cpp wrote. Times become microseconds on the axis of the
// trace's timeline, which starts with the first trace that shares its clock.

// The first index below `length` for which `test`, false and then true, holds; or else `length`.
function firstIndex(length, test) {
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The spans of one layer of one lane, in the order of their beginnings.
class Spans {
  constructor(lane, labels, count) {
    this.lane = lane;
    this.labels = labels;
    this.count = 0;
    this.begin = new Float64Array(count);
    this.end = new Float64Array(count);
    this.reach = new Float64Array(count);  // the latest end so far
    this.inDriver = new Float64Array(count);
    this.label = new Uint16Array(count);
    this.qp = new Uint32Array(count);
  }

  add(begin, length, label, qp, inDriver) {
    const i = this.count++;
    this.begin[i] = begin;
    this.end[i] = begin + length;
    this.reach[i] = i === 0 ? this.end[i] : Math.max(this.end[i], this.reach[i - 1]);
    this.label[i] = label;
    this.qp[i] = qp;
    this.inDriver[i] = inDriver;
  }

  // No span outside these indices touches that time.
  around(from, to) {
    return [firstIndex(this.count, i => this.reach[i] >= from),
      firstIndex(this.count, i => this.begin[i] > to)];
  }

  touching(from, to) {
    const found = [];
    for (let [i, stop] = this.around(from, to); i < stop; i++) {
      if (this.end[i] < from) continue;
      found.push({lane: this.lane, begin: this.begin[i], end: this.end[i], qp: this.qp[i],
        inDriver: this.inDriver[i], label: this.labels[this.label[i]]});
    }
    return found;
  }
}

function unpackLane(lane, trace) {
  const {labels} = trace.timeline;
  const numbers = JSON.parse(`[${lane.spans}]`);
  const layers = ['life', 'operation', 'call', 'mark', 'gap'];
  const layerOfLabel = Uint8Array.from(labels, label => layers.indexOf(label.layer));
  const counts = layers.map(() => 0);
  for (let i = 0; i < numbers.length; i += 5) counts[layerOfLabel[numbers[i + 2]]]++;
  const lists = counts.map(count => new Spans(lane, labels, count));
  for (let i = 0, begin = trace.shift; i < numbers.length; i += 5) {
    begin += numbers[i];
    lists[layerOfLabel[numbers[i + 2]]]
        .add(begin, numbers[i + 1], numbers[i + 2], numbers[i + 3], numbers[i + 4]);
  }
  lane.trace = trace;
  lane.spans = Object.fromEntries(layers.map((layer, i) => [layer, lists[i]]));
}

function groupLanes(lanes) {
  const groups = new Map();
  for (const lane of lanes) {
    const key = `${lane.role} ${lane.group}`;
    if (!groups.has(key)) groups.set(key, {role: lane.role, name: lane.group, own: [], lanes: []});
    groups.get(key)[lane.name === '' ? 'own' : 'lanes'].push(lane);
  }
  const {compare} = new Intl.Collator('en', {numeric: true});
  const rank = group => ['recording', 'controller', 'target', 'owner'].indexOf(group.role);
  for (const group of groups.values()) {
    group.lanes.sort((a, b) => a.queue - b.queue || compare(a.name, b.name));
  }
  return [...groups.values()].sort((a, b) => rank(a) - rank(b) || compare(a.name, b.name));
}

function unpackSamples(text, shift) {
  const numbers = JSON.parse(`[${text}]`);
  const samples = [];
  for (let i = 0, time = shift; i < numbers.length; i += 5) {
    time += numbers[i];
    const [low, high, last, limit] = numbers.slice(i + 1, i + 5);
    samples.push({time, low, high, last, limit});
  }
  return samples;
}

function unpackStretches(text, shift) {
  const numbers = JSON.parse(`[${text}]`);
  const stretches = [];
  for (let i = 0; i < numbers.length; i += 3) {
    stretches.push({begin: numbers[i] + shift, end: numbers[i + 1] + shift, rise: numbers[i + 2]});
  }
  return stretches;
}

// A log holds no calls, but the report has worked out its resets.
function addLoggedResets({labels, lanes}, resets) {
  const labelOf = (layer, phase, text, outcome) => {
    const label = {layer, phase, text, outcome, note: 'from the log only', driver_function: ''};
    const known = labels.findIndex(other => Object.keys(label).every(k => other[k] === label[k]));
    return known >= 0 ? known : labels.push(label) - 1;
  };
  for (const controller of new Set(resets.map(reset => reset.controller))) {
    const numbers = [];
    let previous = 0;
    const add = (begin, seconds, label) => {
      numbers.push(begin * 1e6 - previous, seconds * 1e6, label, 0, 0);
      previous = begin * 1e6;
    };
    for (const reset of resets.filter(one => one.controller === controller)) {
      let begin = reset.start_seconds;
      const outcome = reset.failed ? 'failed' : 'done';
      add(begin, reset.seconds, labelOf('operation', '', 'reset', outcome));
      for (const [phase, seconds] of Object.entries(reset.phases)) {
        if (seconds > 0) add(begin, seconds, labelOf('call', phase, phaseText(phase), 'done'));
        begin += seconds;
      }
    }
    lanes.push({role: 'controller', group: controller, name: '', queue: -1, spans: numbers.join()});
  }
}

function unpackLog(trace) {
  const {lines} = trace.timeline.log;
  // Most forms of a pasted log have no levels; every line then has the default.
  const graded = trace.source !== 'log' || lines.some(([, , level]) => level !== 4);
  return lines.map(([time, stamp, level, text]) => ({
    trace, time: time + trace.shift, text: stamp + text,
    tone: !graded || level > 4 ? 'plain' : level === 4 ? 'warning' : 'error',
  })).sort((a, b) => a.time - b.time);
}

function unpackTrace(trace, resets) {
  const {timeline, shift} = trace;
  addLoggedResets(timeline, resets.filter(reset => 'teardown' in reset.phases));
  for (const label of timeline.labels) {
    label.paint = PAINTS.indexOf(paintOf(label.phase));
    label.troubled = label.outcome !== 'done';
  }
  for (const lane of timeline.lanes) unpackLane(lane, trace);
  for (const device of timeline.mrs) device.samples = unpackSamples(device.samples, shift);
  for (const track of timeline.tracks) track.stretches = unpackStretches(track.stretches, shift);
  trace.groups = groupLanes(timeline.lanes);
  trace.begin = shift;
  trace.end = shift + timeline.length;
  const cuts = timeline.lanes.flatMap(lane => lane.spans.gap.touching(-Infinity, Infinity))
      .filter(gap => gap.label.phase === 'cut');
  trace.unrecorded =
      [{begin: -Infinity, end: trace.begin}, {begin: trace.end, end: Infinity}, ...cuts];
  trace.log = unpackLog(trace);
  // A log without timestamps has its lines a nanosecond apart.
  trace.timed = trace.source !== 'log' || timeline.length >= 1000;
}

// By its host where that tells it from the others, and else by its file.
function nameTraces(traces) {
  const differ = name => new Set(traces.map(name)).size === traces.length;
  const short = trace => trace.file.split('/').pop();
  const fileName = differ(short) ? short : trace => trace.file;
  for (const trace of traces) {
    if (/^(\(none\)|localhost\b.*)$/.test(trace.host)) trace.host = '';
    trace.fileName = fileName(trace);
  }
  for (const trace of traces) {
    const shared = traces.some(other => other !== trace && other.host === trace.host);
    trace.name = trace.host === '' ? trace.fileName
               : shared ? `${trace.host} (${trace.fileName})` : trace.host;
  }
}

// What can be shown on a timeline, by the keys that the address has for them.
function listItems(report) {
  report.items = new Map();
  const add = (sort, items, caption) => items.forEach((item, i) => {
    item.key = `${sort}-${i + 1}`;
    item.caption = caption;
    report.items.set(item.key, item);
  });
  add('finding', report.everyFinding);
  add('reset', report.resets, reset => `Reset ${reset.number} of ${reset.controller}`);
  add('test', report.tests, test => `${test.test} ${test.variant}`);
  add('slow', report.latency.slowest, slow => `A slow request of ${slow.queue}`);
  add('line', report.traces.flatMap(trace => trace.log), () => 'A line of the kernel log');
}

function readReport() {
  const report = JSON.parse(document.getElementById('data').textContent);
  for (const [phase, text] of Object.entries(report.phase_names)) PHASE_TEXTS.set(phase, text);
  report.traces.forEach(
      (trace, i) => unpackTrace(trace, report.resets.filter(reset => reset.trace === i)));
  nameTraces(report.traces);
  for (const list of ['findings', 'known', 'recovered', 'resets', 'reset_loops', 'tests']) {
    for (const item of report[list]) item.trace = report.traces[item.trace];
  }
  const {queues, slowest} = report.latency;
  for (const item of [...queues, ...slowest]) item.trace = report.traces[item.trace];
  for (const item of [...report.resets, ...report.tests, ...slowest]) {
    item.begin = item.trace.shift + item.start_seconds * 1e6;
    item.end = item.begin + item.seconds * 1e6;
  }
  report.everyFinding = [];
  for (const list of ['findings', 'known', 'recovered']) {
    for (const finding of report[list]) {
      finding.number = report.everyFinding.push(finding);
      finding.tone = list === 'findings' ? finding.severity : list;
      const {shift} = finding.trace;
      const moments = finding.moments.map(([from, to]) => ({begin: from + shift, end: to + shift}));
      finding.moment = moments[0];
      finding.moments = moments.sort((a, b) => a.begin - b.begin);
    }
  }
  listItems(report);
  report.timelines = [];
  return report;
}
