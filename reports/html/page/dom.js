// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Makes elements. A string always becomes a text node: nothing here parses markup.

function listen(node, handlers) {
  for (const [name, handler] of Object.entries(handlers)) node.addEventListener(name, handler);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  return put(node, children);
}

// Replaces the children. Lists may nest; false, null, undefined and '' stand for nothing.
function put(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

// el('p.note.wide', {id: 'x', click: handler}, children...); the attributes may be left out.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, children[0]?.constructor === Object ? children.shift() : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function button(text, click, attributes = {}) {
  return el('button', {type: 'button', click, ...attributes}, text);
}

// A heading that starts with '#' is that of a column of numbers.
function table(headings, rows) {
  const cell = (tag, i, content) =>
    el(headings[i].startsWith('#') ? `${tag}.number` : tag, content);
  return el('table',
      el('thead', el('tr', headings.map((text, i) => cell('th', i, text.replace(/^#/, ''))))),
      el('tbody', rows.map(row => el('tr', row.map((content, i) => cell('td', i, content))))));
}

let tooltipScroll = 0;

// At an event, or at any other clientX and clientY.
function showTooltip(event, content) {
  tooltipScroll = scrollY;
  const tooltip = put(document.getElementById('tooltip'), content);
  tooltip.hidden = !tooltip.hasChildNodes();
  const {clientWidth, clientHeight} = document.documentElement;
  const left = Math.min(event.clientX + 14, clientWidth - tooltip.offsetWidth - 6);
  const fitsBelow = event.clientY + 18 + tooltip.offsetHeight < clientHeight;
  const top = fitsBelow ? event.clientY + 18 : event.clientY - 10 - tooltip.offsetHeight;
  tooltip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

function hideTooltip() {
  document.getElementById('tooltip').hidden = true;
}

// A scroll is announced late, and may be the very one that brought the tooltip's row into sight.
function dismissTooltip(event) {
  if (event.type !== 'scroll' || scrollY !== tooltipScroll) hideTooltip();
}

// A finger leaves as soon as it has tapped.
function hideTooltipOfMouse(event) {
  if (event.pointerType !== 'touch') hideTooltip();
}
