// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The rows of the findings' flags, and of the objects that splats are about.

const FLAG = 19;

// Each finding in view gets a flag, which moves aside for the others. Its repeats get what is left.
function placeFlags(findings, scale) {
  const flagAt = (finding, moment) =>
    ({finding, moment, x: Math.min(Math.max(0, scale.x(moment.begin)), scale.width - FLAG)});
  const inView = findings.map(finding => [finding, within(finding.moments, scale.from, scale.to)])
      .filter(([, moments]) => moments.length !== 0);
  const flags = inView.map(([finding, moments]) =>
    flagAt(finding, moments.includes(finding.moment) ? finding.moment : moments[0]));
  flags.sort((a, b) => a.x - b.x);
  const pitch = Math.min(FLAG, scale.width / flags.length);
  flags.forEach((flag, i) => flag.x = Math.max(flag.x, i === 0 ? 0 : flags[i - 1].x + pitch));
  flags.forEach((flag, i) => flag.x = Math.min(flag.x, scale.width - (flags.length - i) * pitch));

  const taken = new Uint8Array(scale.width + FLAG);
  const take = ({x}) => taken.fill(1, Math.round(x), Math.round(x) + FLAG);
  flags.forEach(take);
  for (const [finding, moments] of inView) {
    for (const moment of moments) {
      const flag = flagAt(finding, moment);
      const x = Math.round(flag.x);
      if (taken[x] || taken[x + FLAG - 1] || moment === finding.moment) continue;
      take(flag);
      flags.push(flag);
    }
  }
  return flags.sort((a, b) => a.x - b.x);
}

function findingsRow(findings, choose) {
  let placed = {flags: []};
  const describe = ({finding, moment}) => ({...moment, choose: () => choose(finding, moment),
    content: el('div', el('b', `${finding.kind}: `), finding.title,
        el('div.dim', moment === finding.moment ? '' : 'a repeat of this, ',
            `at ${momentText(moment.begin, 6)}`))});
  return {
    title: 'findings',
    height: 24,
    draw(context, scale) {
      for (const {moments, tone} of [...findings].reverse()) {
        context.fillStyle = colour(tone);
        let drawn = -1;
        for (const {begin, end} of within(moments, scale.from, scale.to)) {
          const left = Math.round(Math.max(0, scale.x(begin)));
          const right = Math.max(left + 2, Math.round(Math.min(scale.width, scale.x(end))));
          if (right > drawn) context.fillRect(left, 21, right - left, 3);
          drawn = Math.max(drawn, right);
        }
      }
      const flags = placeFlags(findings, scale);
      placed = {flags, scale};
      flags.forEach(({finding, moment, x}, i) => {
        context.fillStyle = colour(finding.tone);
        // The title's figures are those of one repeat.
        const texts = [finding.kind];
        if (moment === finding.moment) texts.unshift(`${finding.kind}: ${finding.title}`);
        writeFitting(context, texts, x + 23, 11, (flags[i + 1]?.x ?? scale.width) - x - 26);
        context.fillRect(Math.round(x), 3, FLAG - 1, 17);
        context.fillStyle = colour('panel');
        context.textAlign = 'center';
        context.fillText(finding.number, x + 9, 12);
        context.textAlign = 'left';
      });
    },
    probe(time, slack) {
      const x = placed.scale?.x(time);
      const flag = placed.flags.findLast(one => one.x <= x && x < one.x + FLAG);
      if (flag) return [describe(flag)];
      return findings.flatMap(finding => within(finding.moments, time - slack, time + slack)
          .slice(0, 1).map(moment => describe({finding, moment}))).slice(0, 3);
    },
  };
}

// What happened to the object that a splat is about, in order; empty if there is none.
function lifeOf({facts, trace}) {
  return ['created', 'destroyed', 'used', 'held'].filter(verb => facts.object?.[verb]).map(verb => {
    const {seconds, function: doer, tid} = facts.object[verb];
    const time = trace.shift + seconds * 1e6;
    return {verb, begin: time, end: time, by: doer ? `${doer} (tid ${tid})` : `tid ${tid}`};
  });
}

function lifeRow(finding) {
  const {name, sort, owner} = finding.facts.object;
  const steps = lifeOf(finding);
  const at = verb => steps.find(step => step.verb === verb)?.begin;
  const [born, died] = [at('created') ?? finding.trace.begin, at('destroyed') ?? finding.trace.end];
  const title = name || `a ${sort}`;
  return {
    title,
    subtitle: `of finding ${finding.number}`,
    height: 34,
    finding,
    draw(context, scale) {
      const [left, right] = [Math.max(0, scale.x(born)), Math.min(scale.width, scale.x(died))];
      context.fillStyle = colour('life');
      if (right > left) context.fillRect(left, 14, right - left, 6);
      for (const {verb, begin} of within(steps, scale.from, scale.to)) {
        const x = Math.min(scale.x(begin), scale.width - 2);
        const ofSplat = verb === 'used' || verb === 'held';
        context.fillStyle = colour(ofSplat ? 'error' : 'text');
        context.fillRect(x, ofSplat ? 14 : 2, 2, 18);
        const leftward = verb === 'destroyed' ? x > 60 : x > scale.width - 50;
        context.textAlign = leftward ? 'right' : 'left';
        context.fillText(verb, x + (leftward ? -3 : 5), ofSplat ? 27 : 7);
      }
    },
    probe(time, slack) {
      const near = within(steps, time - slack, time + slack).map(step => ({...step,
        content: el('div', el('b', step.verb), ` by ${step.by}`,
            el('div.dim', `at ${momentText(step.begin, 6)}`))}));
      if (near.length !== 0 || time < born || time > died) return near;
      return [{begin: born, end: died, content: el('div', el('b', title), owner && `, of ${owner}`)}];
    },
  };
}
