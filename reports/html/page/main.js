// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Puts the page together. If that fails, the text report stays open.

function main() {
  const report = readReport();
  report.address = new Address(report);
  const sections = [testsSection, timelineSection, resetsSection, latencySection, checksSection,
    tracesSection].map(make => make(report)).filter(Boolean);
  put(document.getElementById('report'),
      pageHeader(report, sections), findingsSection(report), sections);
  document.title = `${report.traces.map(trace => trace.fileName).join(', ')}: ${verdictText(report)}`;
  document.getElementById('as-text').open = false;
  for (const event of ['scroll', 'pointerdown']) addEventListener(event, dismissTooltip, true);
  report.address.read();
}
