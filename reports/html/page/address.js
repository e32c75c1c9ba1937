// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Keeps what is on the screen in the address, for a reload, for Back, and to be sent:
//   #timeline&show=finding-3.2&view=1.250000-1.450000&axis=2
// The first word is the part of the page. A choice adds to the history, and a zoom does not.

class Address {
  constructor(report) {
    this.report = report;
    this.part = '';
    this.quiet = true;
    addEventListener('popstate', () => this.read());
    // So that a link within the page keeps the rest of the address.
    addEventListener('click', event => {
      const part = event.target.closest?.('a[href^="#"]')?.hash.slice(1);
      if (!part || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.go(part);
    });
  }

  // The timeline has moved. Browsers limit how often the address may change.
  follow(timeline) {
    if (this.quiet) return;
    [this.timeline, this.part] = [timeline, 'timeline'];
    this.stale = true;
    if (this.timer) return;
    const write = () => {
      this.timer = this.stale && setTimeout(write, 350);
      this.flush();
    };
    write();
  }

  flush() {
    if (this.stale) history.replaceState(null, '', this.text());
    this.stale = false;
  }

  quietly(change) {
    const {quiet} = this;
    this.quiet = true;
    change();
    this.quiet = quiet;
  }

  push(change) {
    this.flush();
    this.quietly(change);
    if (this.text() !== location.hash) history.pushState(null, '', this.text());
  }

  // Shows a finding, a reset, a test, a slow request or a log line on its timeline.
  choose(item, moment) {
    if (!item.trace.view) return;
    this.push(() => {
      this.show(item, moment);
      this.part = 'timeline';
      this.timeline.bringIntoSight(item);
    });
  }

  go(part) {
    this.push(() => this.scrollTo(part));
  }

  show(item, moment) {
    for (const timeline of this.report.timelines) timeline.forget();
    this.timeline = item.trace.view;
    this.timeline?.show(item, moment);
  }

  // A finding's card chooses it too, so that the address names only one.
  scrollTo(part) {
    const item = this.report.items.get(part);
    if (item && this.timeline?.item !== item) this.show(item);
    this.part = part;
    document.getElementById(part)?.scrollIntoView({block: 'start'});
  }

  text() {
    const {timeline} = this;
    const axis = this.report.timelines.indexOf(timeline) + 1;
    const repeat = timeline?.item?.moments?.indexOf(timeline.marked) + 1;
    const seconds = time => (time / 1e6).toFixed(6);
    return '#' + [
      this.part,
      timeline?.item && `show=${timeline.item.key}${
        timeline.item.moments?.length > 1 ? `.${repeat}` : ''}`,
      timeline && `view=${seconds(timeline.from)}-${seconds(timeline.to)}`,
      axis > 1 && `axis=${axis}`,
    ].filter(Boolean).join('&');
  }

  read() {
    const [part, ...rest] = location.hash.slice(1).split('&');
    const values = new URLSearchParams(rest.join('&'));
    const [key, repeat] = (values.get('show') ?? '').split('.');
    const view = values.get('view')?.match(/^(-?\d+\.?\d*)-(-?\d+\.?\d*)$/);
    const item = this.report.items.get(key);
    this.stale = false;
    this.quiet = true;
    for (const timeline of this.report.timelines) timeline.restart();
    this.timeline = view ? this.report.timelines[(values.get('axis') ?? 1) - 1] : undefined;
    if (item) this.show(item, item.moments?.[repeat - 1]);
    if (view) this.timeline?.setView(view[1] * 1e6, view[2] * 1e6);
    this.scrollTo(part);
    if (part === 'timeline') this.timeline?.bringIntoSight(this.timeline.item);
    this.quiet = false;
  }
}
