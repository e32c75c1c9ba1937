// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The timeline of the traces that share a clock: its rows, and the time that they show.

const LEAST_CONTEXT = 200e3;

class Timeline {
  constructor(report, traces) {
    this.traces = traces;
    this.address = report.address;
    this.begin = Math.min(...traces.map(trace => trace.begin));
    this.end = Math.max(this.begin + 1000, ...traces.map(trace => trace.end));
    [this.from, this.to] = [this.begin, this.end];
    this.rows = [];
    this.rowOfLane = new Map();
    this.openLanes = 0;
    this.pending = 0;  // The first drawing comes with the first size.

    this.band = el('div.band', {hidden: ''});
    this.selection = el('div.band.selection', {hidden: ''});
    this.plot = el('div.plot', this.band, this.selection);
    this.banner = el('div.banner');
    this.range = el('output.range');
    this.log = new LogList(traces, line => this.address.choose(line));
    this.allFindings = report.everyFinding.filter(finding => finding.trace.timed);
    const findings = this.allFindings.filter(finding => traces.includes(finding.trace));
    const chosen = report.tests.filter(test => report.selected_test && traces.includes(test.trace));
    this.opening = chosen.length !== 0 && {begin: Math.min(...chosen.map(test => test.begin)),
      end: Math.max(...chosen.map(test => test.end))};
    this.frame = el('div.frame', {'tabindex': 0, 'role': 'group', 'aria-label': 'Timeline'},
        el('div.head', this.toolbar(), this.addRow({...axisRow(), isAxis: true}, '.axis'),
            findings.length !== 0 &&
                this.addRow(findingsRow(findings, (...which) => this.address.choose(...which)))),
        traces.map(trace => this.traceRows(trace, report.tests, findings)), this.plot, this.legend());
    this.element = el('div.timeline', this.frame, this.notes(), this.log.element);
    followKeys(this);
    keepDrawn(this.plot, () => this.draw());
  }

  toolbar() {
    return el('div.toolbar', this.banner, this.range,
        this.allFindings.length !== 0 && [
          button('\u2039 finding', () => this.stepFinding(-1), {'aria-label': 'Previous finding'}),
          button('finding \u203a', () => this.stepFinding(1), {'aria-label': 'Next finding'}),
        ],
        button('+', () => this.zoom(0.5), {'aria-label': 'Zoom in'}),
        button('\u2212', () => this.zoom(2), {'aria-label': 'Zoom out'}),
        button('All', () => this.showAll()));
  }

  addRow(row, classes = '', title = row.title) {
    row.canvas = el('canvas');
    row.canvas.style.height = `${row.height}px`;
    row.element = el(`div.row${classes}`,
        el('div.title', {title: row.title}, title, row.subtitle && el('small', row.subtitle)),
        row.canvas);
    followPointer(this, row, row.canvas);
    this.rows.push(row);
    return row.element;
  }

  traceRows(trace, allTests, findings) {
    const tests = allTests.filter(test => test.trace === trace);
    const add = (row, classes) => this.addRow({...row, trace}, classes);
    return el('div.trace',
        this.traces.length > 1 && el('h3', trace.name, ' ', el('span.dim', alignmentText(trace))),
        tests.length !== 0 && add(testsRow(tests)),
        trace.log.length !== 0 && add(logRow(trace.log)),
        findings.filter(finding => finding.trace === trace && lifeOf(finding).length !== 0)
            .map(finding => add(lifeRow(finding))),
        trace.timeline.tracks.map(track => add(trackRow(track), '.track')),
        trace.groups.map(group => this.groupRows(group, trace)),
        trace.timeline.mrs.map(device => add(mrRow(device, trace), '.mrs')));
  }

  groupRows(group, trace) {
    const {lanes} = group;
    const head = {...(group.role === 'controller' ? controllerRow : summaryRow)(group), trace};
    const members = el('div.members');
    const toggle = button([el('span', group.name), el('small', lanes.length)],
        () => setOpen(members.hidden), {class: 'toggle'});
    const setOpen = open => {
      members.hidden = !open;
      toggle.setAttribute('aria-expanded', open);
      this.redraw();
    };
    const element = el('div.group',
        this.addRow(head, '', lanes.length === 0 ? group.name : toggle), members);
    for (const lane of group.own) this.rowOfLane.set(lane, head);
    for (const lane of lanes) {
      const row = {...laneRow(lane, lanes.length > 12 ? 14 : 18), trace,
        reveal: () => setOpen(true)};
      members.append(this.addRow(row, '.lane'));
      this.rowOfLane.set(lane, row);
    }
    // As many as fit on a screen or so start open.
    const open = this.openLanes + lanes.length <= (group.role === 'controller' ? 66 : 24);
    if (open) this.openLanes += lanes.length;
    setOpen(open);
    return element;
  }

  legend() {
    const labels = this.traces.flatMap(trace => trace.timeline.labels);
    const entry = (name, text, test) => labels.some(test) && el('li', swatch(name), text);
    return el('ul.legend',
        legendEntries(labels.filter(label => label.layer === 'call').map(label => label.phase)),
        entry('life', 'QP or controller exists', label => label.layer === 'life'),
        entry('gap', 'some events are missing', label => label.layer === 'gap'),
        entry('failed', 'failed', label => label.outcome === 'failed' && label.layer !== 'mark'),
        entry('open', 'no end recorded', label => label.outcome === 'open'),
        entry('mark', 'error event', label => label.layer === 'mark'));
  }

  notes() {
    return [
      this.traces.flatMap(trace => omissions(trace).map(text => el('p.notice', text))),
      el('p.hint', 'Drag to pan. Zoom with Ctrl and the wheel, with W and S, by dragging along ' +
          'the axis, or by a double click on a bar. Point at a bar, or tap it, to read it.'),
      el('p.hint', 'Keys: A and D pan, 0 shows all. \u2191 and \u2193 choose a row, \u2190 and ' +
          '\u2192 a bar in it, Enter opens it, Esc lets go. N and P go to the next and the ' +
          'previous finding, / to the search of the log.'),
    ];
  }

  scale() {
    const {from, to} = this;
    const width = Math.max(1, this.plot.clientWidth);
    const perTime = width / (to - from);
    const step = roundStep(Math.max(1, 90 / perTime));
    const first = Math.ceil(from / step);
    const ticks = Array.from({length: Math.floor(to / step) - first + 1},
        (_, i) => (first + i) * step);
    return {from, to, width, perTime, step, ticks,
      x: time => (time - from) * perTime, time: x => from + x / perTime};
  }

  setView(from, to) {
    const length = Math.min(Math.max(to - from, 20), this.end - this.begin);
    this.from = Math.max(this.begin, Math.min((from + to - length) / 2, this.end - length));
    this.to = this.from + length;
    this.range.value = `${momentText(this.from, 6)} to ${momentText(this.to, 6)}`;
    if (this.marked && (this.marked.end < this.from || this.marked.begin > this.to)) this.forget();
    hideTooltip();
    this.select(null);
    this.address.follow(this);
    this.redraw();
  }

  showAll() {
    this.setView(this.begin, this.end);
  }

  restart() {
    this.forget();
    if (this.opening) this.frameTime(this.opening);
    else this.showAll();
  }

  // By default around the marked moment, if that is in view.
  zoom(factor, around) {
    const marked = this.marked && (this.marked.begin + this.marked.end) / 2;
    around ??= this.marked && marked >= this.from && marked <= this.to ? marked
                                                                       : (this.from + this.to) / 2;
    this.setView(around + (this.from - around) * factor, around + (this.to - around) * factor);
  }

  pan(share) {
    const distance = (this.to - this.from) * share;
    this.setView(this.from + distance, this.to + distance);
  }

  frameTime({begin, end}, least = 0) {
    const margin = Math.max((end - begin) * 0.06, (least - (end - begin)) / 2);
    this.setView(begin - margin, end + margin);
  }

  select(time) {
    this.placeBand(this.selection, time, this.scale());
  }

  // The banner, the band and the marks on rows and lines come and go together.
  forget() {
    this.item = this.marked = null;
    put(this.banner);
    for (const row of this.rows) row.element.classList.remove('named');
    this.redraw();
  }

  show(item, moment = item.moment) {
    const isLine = 'time' in item;
    const time = moment ?? (isLine ? {begin: item.time, end: item.time} : item);
    if (!isLine) this.frameTime(moment ? this.timeAround(item, moment) : time, LEAST_CONTEXT);
    else if (item.time < this.from || item.time > this.to) this.frameTime(time, 10 * LEAST_CONTEXT);
    [this.item, this.marked] = [item, time];
    put(this.banner, moment ? this.findingBanner(item, moment) : item.caption(item));
    const lanes = lanesOfFinding({trace: item.trace, facts: item.facts ?? item}, time);
    const named = [...this.rows.filter(row => row.finding === item),
      ...lanes.map(lane => this.rowOfLane.get(lane))];
    for (const row of named) {
      row.element.classList.add('named');
      row.reveal?.();
    }
    this.redraw();
  }

  // A line is chosen in the list below, which must stay under the pointer.
  bringIntoSight(item) {
    if (item && 'time' in item) return this.log.element.scrollIntoView({block: 'nearest'});
    this.frame.scrollIntoView({block: 'start'});
    this.frame.querySelector('.named')?.scrollIntoView({block: 'nearest'});
    this.frame.focus({preventScroll: true});
  }

  // With the complaints that follow it, and the life of its object.
  timeAround(finding, moment) {
    if (moment !== finding.moment) return moment;
    const quoted = linesBetween(this.log.lines, moment.end, moment.end + 1e6)
        .filter(line => quotes(finding, line));
    return {begin: Math.min(moment.begin, ...lifeOf(finding).map(step => step.begin)),
      end: quoted.at(-1)?.time ?? moment.end};
  }

  findingBanner(finding, moment) {
    const {moments} = finding;
    const index = moments.indexOf(moment);
    const step = by => this.address.choose(finding, moments.at((index + by) % moments.length));
    return [
      el('a', {href: `#${finding.key}`, title: 'Back to the finding'},
          findingFlag(finding), finding.title),
      moments.length > 1 && [
        button('\u2039', () => step(-1), {'aria-label': 'Previous repeat'}),
        el('span.repeat', `${index + 1} of ${grouped(moments.length)}`),
        button('\u203a', () => step(1), {'aria-label': 'Next repeat'}),
      ],
    ];
  }

  // In the order of their numbers, and on to other timelines.
  stepFinding(by) {
    const all = this.allFindings;
    const index = all.indexOf(this.item);
    if (all.length !== 0) this.address.choose(all.at(((index < 0 && by < 0 ? 0 : index) + by) % all.length));
  }

  placeBand(band, time, scale) {
    band.hidden = !time || time.end < scale.from || time.begin > scale.to;
    if (band.hidden) return;
    const left = Math.max(-2, scale.x(time.begin));
    band.style.left = `${left}px`;
    band.style.width = `${Math.min(scale.width + 2, scale.x(time.end)) - left}px`;
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.pending);
    this.pending = null;
    const scale = this.scale();
    for (const row of this.rows) {
      if (row.element.parentNode.hidden) continue;
      const context = freshContext(row.canvas, scale.width, row.height);
      context.fillStyle = colour('grid');
      for (const time of scale.ticks) context.fillRect(Math.round(scale.x(time)), 0, 1, row.height);
      context.fillStyle = colour('unrecorded');
      for (const {begin, end} of within(row.trace?.unrecorded ?? [], scale.from, scale.to)) {
        const left = Math.max(0, scale.x(begin));
        context.fillRect(left, 0, Math.min(scale.width, scale.x(end)) - left, row.height);
      }
      row.draw(context, scale);
    }
    this.placeBand(this.band, this.marked, scale);
    this.log.show(this.from, this.to, this.item);
  }
}

function alignmentText({clock}) {
  return clock ? `aligned to within ${timeText(clock.uncertainty_seconds * 1e6)}, by ` +
                 counted(clock.connections, 'shared connection') : '';
}

function omissions({fileName: name, timeline}) {
  const {dropped, dropped_after: after, lines} = timeline.log;
  const lineTime = i => momentText(lines[i][0]);
  return [
    timeline.dropped_spans !== 0 && `${name} holds more than the page can: ` +
        `${counted(timeline.dropped_spans, 'bar')} of up to ` +
        `${timeText(timeline.longest_dropped)} are not drawn. The checks saw them all.`,
    dropped !== 0 && `${counted(dropped, 'log line')} of ${name}, from ${lineTime(after - 1)} to ` +
        `${lineTime(after)} into it, are not shown. The checks saw them all.`,
  ].filter(Boolean);
}

// Gives each timed trace its `view`. Traces whose clocks cannot be aligned do not share an axis.
function timelineSection(report) {
  const parts = [];
  for (const base of new Set(report.traces.map(trace => trace.clock_base))) {
    const traces = report.traces.filter(trace => trace.clock_base === base);
    if (!traces[0].timed) continue;
    const timeline = new Timeline(report, traces);
    for (const trace of traces) trace.view = timeline;
    report.timelines.push(timeline);
    parts.push(traces.length < report.traces.length &&
        el('h3', traces.map(trace => trace.name).join(', '), ' ',
            el('span.dim', 'on its own clock: no connection is shared with the others')),
    timeline.element);
  }
  return parts.length !== 0 && el('section', {id: 'timeline'}, el('h2', 'Timeline'), parts);
}
