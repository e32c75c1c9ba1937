// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel log lines of the time that a timeline shows, or all that match a search.

class LogList {
  constructor(traces, choose) {
    this.lines = traces.flatMap(trace => trace.log).sort((a, b) => a.time - b.time);
    this.several = traces.length > 1;
    this.choose = choose;
    this.count = el('span.dim', {'aria-live': 'polite'});
    this.search = el('input', {'type': 'search', 'placeholder': 'Search all lines',
      'aria-label': 'Search all lines of the kernel log', 'input': () => this.find()});
    this.list = el('div.log-lines');
    // A fixed height, so that the page does not jump while the view moves.
    this.list.style.setProperty('--lines', Math.min(12, this.lines.length + 1));
    this.element = this.lines.length !== 0 &&
        el('div.log', el('header', el('h3', 'Kernel log ', this.count), this.search), this.list);
  }

  find() {
    const wanted = this.search.value.trim().toLowerCase();
    this.found = wanted === '' ? null :
        this.lines.filter(line => line.text.toLowerCase().includes(wanted));
    this.show(...this.shown);
  }

  // The chosen line stands out, or those that the chosen finding quotes.
  show(from, to, item) {
    this.shown = [from, to, item];
    const lines = this.found ?? linesBetween(this.lines, from, to);
    const key = [this.found, lines[0], lines.length, item];
    if (this.key?.every((part, i) => part === key[i])) return;
    const sameLines = this.found && this.key[0] === this.found;
    this.key = key;
    const standsOut = line => line === item || (item?.evidence && quotes(item, line));
    const first = lines.length <= MOST_LISTED ? 0 : Math.max(0, lines.findIndex(standsOut) - 20);
    const listed = lines.slice(first, first + MOST_LISTED);
    const rest = listed.length === lines.length ? '' :
        `; ${grouped(first + 1)} to ${grouped(first + listed.length)} are listed`;
    put(this.count, `${grouped(lines.length)} of ${counted(this.lines.length, 'line')} ` +
        `${this.found ? 'found' : 'in view'}${rest}`);
    const {scrollTop} = this.list;
    const focused = this.list.contains(document.activeElement);
    put(this.list, listed.map(line => el(`button.${line.tone}${standsOut(line) ? '.quoted' : ''}`,
        {type: 'button', click: () => this.choose(line)},
        el('span.when', momentText(line.time)),
        this.several && el('span.source', line.trace.name), el('span.text', line.text))));
    const quoted = this.list.querySelector('.quoted');
    this.list.scrollTop = quoted ? quoted.offsetTop - 40 : sameLines ? scrollTop : 0;
    if (focused) quoted?.focus({preventScroll: true});
  }
}

const MOST_LISTED = 200;
