// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The findings: what was seen on the left, what it means on the right.

function findingFlag(finding) {
  return el(`span.flag.${finding.tone}`, finding.number);
}

// Each step has a time and a text, and may have the name of a colour.
function timeBars(steps) {
  const longest = Math.max(1, ...steps.map(({time}) => time));
  return el('div.steps', steps.map(({time, text, paint}) => {
    const bar = el('i');
    bar.style.width = `${Math.max(0, time) / longest * 100}%`;
    if (paint) bar.style.background = `var(--${paint})`;
    return [el('span.number', timeText(time)), el('span', text), el('span', bar)];
  }));
}

// Frames and timed steps come in runs, each of which is one block.
function observedBlocks(details) {
  const runs = [];
  for (const detail of details) {
    // These stand on the right, and in the heading.
    if (detail.style.endsWith('cause') || detail.text === 'From the log only.') continue;
    if (runs.at(-1)?.[0].style === detail.style) runs.at(-1).push(detail);
    else runs.push([detail]);
  }
  return runs.map(run => {
    if (run[0].style === 'frame') return el('pre', run.map(({text}) => text).join('\n'));
    return run[0].style === 'timed' ? timeBars(run) : run.map(({text}) => el('p', text));
  });
}

// Lines that start with a trace's path get its short name.
function shortened(lines, {traces}) {
  return lines.map(line => {
    const trace = traces.find(({file}) => line.startsWith(`${file}: `));
    return trace ? trace.name + line.slice(trace.file.length) : line;
  });
}

function meaningBlocks({details, advice}, consequences) {
  return [
    details.filter(({style}) => style.endsWith('cause')).map(({style, text}) =>
      el('p', el('b', style === 'cause' ? 'Cause: ' : 'Likely cause: '), text)),
    consequences.length !== 0 &&
        [el('h4', 'Consequences'), el('ul', consequences.map(text => el('li', text)))],
    advice && el('p', el('b', 'Try: '), advice),
  ];
}

function sightingText({count, trace, tests, moment}, several) {
  const more = tests.length > 6 ? ` and ${tests.length - 6} more` : '';
  return [
    count > 1 && `${grouped(count)} times`,
    several && `in ${trace.name}`,
    tests.length !== 0 && `during ${tests.slice(0, 6).join(', ')}${more}`,
    trace.timed && `${count > 1 ? 'this one ' : ''}at ${momentText(moment.begin)}`,
  ].filter(Boolean).join(', ');
}

function findingCard(finding, report) {
  const show = () => report.address.choose(finding);
  const body = [
    el('div.columns', el('div', observedBlocks(finding.details)),
        el('div.meaning', meaningBlocks(finding, shortened(finding.consequences, report)))),
    pagePicture(finding),
    finding.evidence.length !== 0 &&
        [el('h4', 'Kernel log'), el('pre', shortened(finding.evidence, report).join('\n'))],
  ];
  const counts = report.findings.includes(finding);
  return el(`article.finding.${finding.tone}`, {id: `finding-${finding.number}`},
      el('header', {click: () => getSelection().isCollapsed && show()},
          el('div', el('h3', findingFlag(finding), finding.title),
              el('p.dim', el('span.tone', finding.tone), el('code', finding.kind),
                  finding.facts.log_only && el('span.unchecked', 'from the log only '),
                  sightingText(finding, report.traces.length > 1))),
          finding.trace.timed && button('Show on the timeline', event => {
            event.stopPropagation();
            show();
          })),
      counts ? body : el('details', el('summary', 'Details'), body));
}

function findingsSection(report) {
  const cards = (list, heading) => list.length !== 0 &&
      [heading && el('h2', heading), list.map(finding => findingCard(finding, report))];
  const index = report.findings.length > 2 && el('ul.panel.index', report.findings.map(
      finding => el('li', el('a', {href: `#finding-${finding.number}`}, findingFlag(finding),
          el('code', finding.kind), finding.title))));
  return el('section', {id: 'findings'}, index, cards(report.findings),
      cards(report.known, 'Known from the baseline'), cards(report.recovered, 'Recovered'));
}
