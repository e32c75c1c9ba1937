// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Numbers and times, worded as in the text report. Times are microseconds.

function grouped(number) {
  return number.toLocaleString('en-US');
}

function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? '' : 's'}`;
}

function timeText(time) {
  if (time >= 9995000) return `${(time / 1e6).toFixed(1)} s`;
  if (time >= 999500) return `${(time / 1e6).toFixed(2)} s`;
  if (time >= 9995) return `${(time / 1e3).toFixed(0)} ms`;
  if (time >= 999.5) return `${(time / 1e3).toFixed(1)} ms`;
  return `${time.toFixed(0)} \u00b5s`;
}

function momentText(time, digits = 3) {
  return `${(time / 1e6).toFixed(digits)} s`;
}

function sizeText(bytes) {
  return bytes !== 0 && bytes % 1024 === 0 ? `${bytes / 1024} KiB` : counted(bytes, 'byte');
}

function hex(address) {
  return `0x${address.toString(16)}`;
}

// The first of 1, 2, 5, 10, 20... times a power of ten that is at least `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find(factor => power * factor >= least);
}
