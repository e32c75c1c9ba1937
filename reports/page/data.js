// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Unpacks what reports/timeline_json.cpp wrote. Times become microseconds on the axis of the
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
    Object.assign(this, {lane, labels, count: 0});
    for (const column of ['begin', 'end', 'reach', 'inDriver']) {
      this[column] = new Float64Array(count);
    }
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
  const counts = {life: 0, operation: 0, call: 0, mark: 0, gap: 0};
  for (let i = 0; i < numbers.length; i += 5) counts[labels[numbers[i + 2]].layer]++;
  lane.trace = trace;
  lane.spans = {};
  for (const layer in counts) lane.spans[layer] = new Spans(lane, labels, counts[layer]);
  for (let i = 0, begin = trace.shift; i < numbers.length; i += 5) {
    begin += numbers[i];
    lane.spans[labels[numbers[i + 2]].layer]
        .add(begin, numbers[i + 1], numbers[i + 2], numbers[i + 3], numbers[i + 4]);
  }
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

function unpackTrace(trace) {
  const {timeline, shift} = trace;
  for (const label of timeline.labels) label.paint = PAINTS.indexOf(paintOf(label.phase));
  for (const lane of timeline.lanes) unpackLane(lane, trace);
  for (const device of timeline.mrs) device.samples = unpackSamples(device.samples, shift);
  trace.name = trace.file.split('/').pop();
  trace.groups = groupLanes(timeline.lanes);
  trace.begin = shift;
  trace.end = shift + timeline.length;
  trace.log = timeline.log.lines
      .map(([time, stamp, level, text]) => ({trace, time: time + shift, stamp, level, text}))
      .sort((a, b) => a.time - b.time);
}

function readReport() {
  const report = JSON.parse(document.getElementById('data').textContent);
  report.traces.forEach(unpackTrace);
  // Short names will do unless two are alike.
  if (new Set(report.traces.map(trace => trace.name)).size < report.traces.length) {
    for (const trace of report.traces) trace.name = trace.file;
  }
  for (const list of ['findings', 'known', 'recovered', 'resets', 'reset_loops', 'tests']) {
    for (const item of report[list]) item.trace = report.traces[item.trace];
  }
  for (const item of [...report.resets, ...report.tests]) {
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
  return report;
}
