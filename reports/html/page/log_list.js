// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel log lines of the time that a timeline shows.

class LogList {
  constructor(traces, choose) {
    this.lines = traces.flatMap(trace => trace.log).sort((a, b) => a.time - b.time);
    this.several = traces.length > 1;
    this.choose = choose;
    this.heading = el('h3');
    this.list = el('div.log-lines');
    // A fixed height, so that the page does not jump while the view moves.
    this.list.style.height = `${Math.min(12, this.lines.length + 1) * 18 + 10}px`;
    this.element = this.lines.length !== 0 && el('div.log', this.heading, this.list);
  }

  // The lines that the finding quotes stand out.
  show(from, to, finding) {
    const inView = linesBetween(this.lines, from, to);
    const key = [inView[0], inView.length, finding];
    if (this.key?.every((part, i) => part === key[i])) return;
    this.key = key;
    const shown = inView.slice(0, 200);
    const rest = shown.length < inView.length ? `; the first ${shown.length} are listed` : '';
    put(this.heading, 'Kernel log ', el('span.dim',
        `${grouped(inView.length)} of ${counted(this.lines.length, 'line')} in view${rest}`));
    put(this.list, shown.map(line => el(
        `button.${line.tone}${finding && quotes(finding, line) ? '.quoted' : ''}`,
        {type: 'button', click: () => this.choose(line)},
        el('span.when', momentText(line.time)),
        this.several && el('span.source', line.trace.name), el('span', quotedLine(line)))));
    const quoted = this.list.querySelector('.quoted');
    this.list.scrollTop = quoted ? quoted.offsetTop - 40 : 0;
  }
}
