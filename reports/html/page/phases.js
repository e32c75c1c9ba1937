// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Which phases share a colour. The colours themselves are in theme.css.

const PAINTS = [
  {name: 'block', text: 'block layer, buffers', phases: ['stop', 'quiesce', 'cancel',
    'remove_disks', 'free_queues', 'unregister']},
  {name: 'disconnect', text: 'disconnect', phases: ['disconnect']},
  {name: 'modify', text: 'modify QP', phases: ['modify']},
  {name: 'drain', text: 'drain', phases: ['drain']},
  {name: 'backing', text: 'wait for the target\'s I/O', phases: ['backing_device']},
  {name: 'mrs', text: 'free MRs', phases: ['mr_pool']},
  {name: 'destroy', text: 'destroy QP, CQ', phases: ['qp_destroy', 'cq_destroy']},
  {name: 'firmware', text: 'firmware command', phases: ['firmware']},
  {name: 'teardown', text: 'teardown, as a log shows it', phases: ['teardown']},
  {name: 'command', text: 'disable controller', phases: ['property_set', 'disable']},
  {name: 'connect', text: 'connect', phases: ['connect', 'reconnect']},
  {name: 'other', text: 'other', phases: []},
];

function paintOf(phase) {
  return PAINTS.find(paint => paint.phases.includes(phase)) ?? PAINTS.at(-1);
}

function swatch(name) {
  return el(`i.swatch.${name}`);
}

function legendEntries(phases) {
  const used = new Set([...phases].map(paintOf));
  return PAINTS.filter(paint => used.has(paint))
      .map(({name, text}) => el('li', swatch(name), text));
}
