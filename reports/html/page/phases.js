// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Which phases share a colour. The colours themselves are in theme.css.

const PAINTS = [
  {name: 'block', text: 'block layer, buffers', phases: ['stop', 'quiesce', 'cancel',
    'remove_disks', 'free_queues', 'unregister']},
  {name: 'disconnect', text: 'disconnecting', phases: ['disconnect']},
  {name: 'modify', text: 'modifying QPs', phases: ['modify']},
  {name: 'drain', text: 'draining QPs', phases: ['drain']},
  {name: 'backing', text: 'waiting for the backing device', phases: ['backing_device']},
  {name: 'mrs', text: 'freeing MRs', phases: ['mr_pool']},
  {name: 'destroy', text: 'destroying QPs, CQs', phases: ['qp_destroy', 'cq_destroy']},
  {name: 'firmware', text: 'firmware command', phases: ['firmware']},
  {name: 'teardown', text: 'teardown, as a log shows it', phases: ['teardown']},
  {name: 'command', text: 'Property Set, waiting for the controller to stop',
    phases: ['property_set', 'disable']},
  {name: 'connect', text: 'connecting, reconnecting', phases: ['connect', 'reconnect']},
  {name: 'other', text: 'other', phases: []},
];

// As the text report has them; the page's data fills it.
const PHASE_TEXTS = new Map();

function phaseText(phase) {
  return PHASE_TEXTS.get(phase) ?? phase;
}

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
