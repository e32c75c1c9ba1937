// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The verdict at the top, and the lists of checks, tests and traces.

// A kind that came only as another finding's consequence is neither clean nor unchecked.
function standingOf({status, seen_under: causes}) {
  return status !== 'found' && causes.length !== 0 ? 'consequence' : status;
}

function checksWith(report, standing) {
  return report.checks.filter(check => standingOf(check) === standing);
}

function activeText({known, devices, consumers, sessions, qps, sends, receives}) {
  if (consumers.length + sessions.length === 0) return `Active: ${known ? 'nothing' : 'unknown'}.`;
  const some = names => names.length > 6 ? [...names.slice(0, 6), `${names.length - 6} more`] : names;
  const lists = [devices, consumers.map(consumer => consumer.name), sessions];
  return `Active: ${[
    ...lists.map(names => some(names).join(', ')),
    counted(qps, 'QP'),
    sends + receives !== 0 && `${counted(sends, 'send')} and ${counted(receives, 'receive')} counted`,
  ].filter(Boolean).join('; ')}.`;
}

function verdictText(report) {
  if (report.checks.every(check => check.status === 'not_checked')) {
    return 'No findings, but no check could give an all-clear';
  }
  const noun = report.known.length === 0 ? 'finding' : 'new finding';
  const count = report.findings.length;
  return (count === 0 ? `No ${noun}s` : counted(count, noun)) +
      (report.selected_test ? ` in ${report.selected_test}` : '');
}

function machineText({source, seconds, kernel, arch, page_size: pageSize, devices}) {
  if (source === 'log') return `a kernel log${kernel && ` of Linux ${kernel}`}`;
  const machine = kernel === '' ? 'An unknown kernel'
                                : `Linux ${kernel} ${arch}, ${sizeText(pageSize)} pages`;
  return `${momentText(seconds * 1e6, 1)}. ` + [machine, ...devices.map(device => {
    const facts = [device.driver, device.firmware && `fw ${device.firmware}`].filter(Boolean);
    return facts.length === 0 ? device.name : `${device.name} (${facts.join(', ')})`;
  })].join('; ');
}

function traceNotices({fileName: name, ended_by: end, excerpt, light, losses, notes}) {
  return [
    'damaged-file' in losses &&
        `${name} is damaged: ${counted(losses['damaged-file'], 'chunk')} skipped.`,
    end === 'cut-off' && `${name} is cut off. It was read up to the cut, and its checks hold only up to there.`,
    end === 'disk-full' && `${name} ended early: its disk was full.`,
    excerpt && `${name} is a part of a longer recording.`,
    light && `${name} was recorded with --light: no probe was on the I/O path.`,
    ...notes,
  ].filter(Boolean).map(text => el('p.notice', text));
}

// Where the browser keeps its clipboard shut, the text is selected for the reader to copy.
function copyButton() {
  const label = 'Copy the text for a mail';
  const copy = button(label, async () => {
    const text = document.querySelector('#as-text pre');
    try {
      await navigator.clipboard.writeText(text.textContent);
      copy.textContent = 'Copied';
      setTimeout(() => copy.textContent = label, 4000);
    } catch {
      text.parentNode.open = true;
      text.scrollIntoView();
      getSelection().selectAllChildren(text);
    }
  }, {'class': 'copy', 'aria-live': 'polite'});
  return copy;
}

function pageHeader(report, sections) {
  const unchecked = checksWith(report, 'not_checked').length;
  return el('header.top',
      el('nav', el('b', 'rdmatrace'), sections.map(section =>
        el('a', {href: `#${section.id}`}, section.querySelector('h2').textContent)), copyButton()),
      el('h1', verdictText(report), ' ', el('a', {href: '#checks'},
          `${counted(checksWith(report, 'clean').length, 'check')} clean`,
          unchecked !== 0 && [', ', el('span.unchecked', `${unchecked} not checked`)])),
      report.traces.map(trace => [
        el('p.dim', el('b', trace.host || trace.fileName), trace.host && `, ${trace.fileName}`, ', ',
            machineText(trace)),
        trace.active && el('p.dim', activeText(trace.active)),
        traceNotices(trace),
      ]),
      report.files.filter(({status}) => status === 'unread').map(
          ({file, reason}) => el('p.notice', `${file} was not read: ${reason}.`)));
}

function checksSection(report) {
  const kinds = checks => checks.map(check => [
    el(`code.chip.${check.seen_under.length === 0 ? check.status : 'found'}`, check.kind), ' ']);
  const unchecked = checksWith(report, 'not_checked');
  const line = (title, checks, reason) => checks.length !== 0 &&
      [el('dt', title), el('dd', kinds(checks), reason)];
  return el('section', {id: 'checks'}, el('h2', 'Checks'), el('dl.panel',
      line('Found', checksWith(report, 'found')),
      line('Seen as a consequence', checksWith(report, 'consequence')),
      [...new Set(unchecked.map(check => check.reason))].map(reason =>
        line('Not checked', unchecked.filter(check => check.reason === reason), reason)),
      line('Clean', checksWith(report, 'clean'))));
}

function testsSection(report) {
  const several = new Set(report.tests.map(test => test.trace)).size > 1;
  const kinds = (counts, suffix) => Object.entries(counts).map(
      ([kind, count]) => `${kind}${count > 1 ? ` \u00d7${grouped(count)}` : ''}${suffix}`);
  const rows = report.tests.map(test => [
    el(test.status === 'fail' ? 'b.bad' : 'span', test.status || 'no verdict'),
    [button(test.test, () => report.address.choose(test), {class: 'link'}),
      several && ` in ${test.trace.name}`],
    test.run, test.variant, timeText(test.seconds * 1e6),
    [...kinds(test.findings, ''), ...kinds(test.known, ' (known)'),
      ...kinds(test.recovered, ' (recovered)')].join(', '),
    test.reason,
  ]);
  return rows.length !== 0 && el('section', {id: 'tests'}, el('h2', 'Tests'), el('div.panel.long',
      table(['verdict', 'test', '#run', 'variant', '#time', 'findings', 'reason'], rows)));
}

function tracesSection(report) {
  const lossText = ({lost, losses}) => [grouped(lost), ...Object.entries(losses).map(
      ([cause, count]) => `${cause}: ${count === 0 ? 'number unknown' : grouped(count)}`)];
  return el('section', {id: 'traces'}, el('h2', 'Traces'), el('div.panel.long',
      table(['file', 'command', '#events', 'lost'], report.traces.map(trace => {
        const [lost, ...causes] = lossText(trace);
        return [trace.file, el('code', trace.command.replaceAll('\\x0a', '\n')),
          grouped(trace.events), causes.length === 0 ? lost : `${lost} (${causes.join(', ')})`];
      }))));
}
