// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// For the two page faults: the same memory twice, with the bytes where they belong and where they
// went. Each system page is drawn to scale. Addresses are BigInts.

// Each gives the pieces of the two rows as {address, bytes, look, text}.
const PAGE_FAULTS = new Map([
  ['lost-page-offset', facts => {
    const bytes = facts.mr_page_size;
    return {
      titles: ['Meant for', 'Goes to'],
      meant: [{address: BigInt(facts.address_given), bytes, look: 'meant', text: 'the MR page'}],
      used: [{address: BigInt(facts.address_used), bytes, look: 'wrong', text: 'other memory'}],
      caption: `rxe keeps the system page and drops the offset within it, ${
        counted(facts.distance, 'byte')}.`,
    };
  }],
  ['mr-page-overrun', facts => {
    const {bytes} = facts;
    const used = BigInt(facts.address_used);
    const inside = Math.max(0, Math.min(facts.length - bytes, facts.mr_page_size));
    const head = {address: used - BigInt(inside), bytes: inside, look: 'right'};
    const text = counted(bytes, 'byte');
    const went = facts.direction === 'write' ? 'Went to' : 'Read';
    return {
      titles: [facts.direction === 'write' ? 'Meant for' : 'Meant to read',
        facts.confirmed ? went : `Probably ${went.toLowerCase()}`],
      meant: [{address: BigInt(facts.address_meant), bytes, look: 'meant', text}, head],
      used: [{address: used, bytes, look: 'wrong', text}, head],
      caption: `The first ${counted(inside, 'byte')} of the copy (grey) reach the end of an MR ` +
          'page. The rest belongs to the next MR page, but the copy ran straight on.',
    };
  }],
]);

// A narrow window gets a picture of its own, since the wide one would shrink past reading.
function pagePicture(finding) {
  const narrow = matchMedia('(max-width: 860px)');
  const figure = el('figure.pages');
  const draw = () => put(figure, drawPages(finding, narrow.matches));
  narrow.addEventListener('change', draw);
  return draw().hasChildNodes() && figure;
}

function drawPages({kind, facts}, narrow) {
  const {mr_page_size: mrPage, system_page_size: systemPage} = facts;
  if (!PAGE_FAULTS.has(kind) || !facts.address_used) return null;
  // Only a damaged trace has such sizes.
  if (!(mrPage > 0 && mrPage <= systemPage && systemPage / mrPage <= 512)) return null;
  const {titles, meant, used, caption} = PAGE_FAULTS.get(kind)(facts);

  const size = BigInt(systemPage);
  const pageOf = address => address - address % size;
  const pages = [...new Set([...meant, ...used].map(piece => pageOf(piece.address)))]
      .sort((a, b) => a < b ? -1 : 1);
  const [left, gap, right, rowHeight] = narrow ? [2, 20, 398, 34] : [140, 44, 1090, 34];
  // Labels that stand side by side in the wide one get a line each.
  const [top, titleRoom] = narrow ? [16 * (pages.length - 1), 18] : [0, 0];
  const pageWidth = (right - left - gap * (pages.length - 1)) / pages.length;
  const xOf = address => left + pages.indexOf(pageOf(address)) * (pageWidth + gap) +
      Number(address % size) / systemPage * pageWidth;
  const widthOf = ({address, bytes}) =>
    Math.max(3, Math.min(bytes, systemPage - Number(address % size)) / systemPage * pageWidth);
  const middleOf = piece => xOf(piece.address) + widthOf(piece) / 2;
  const text = (x, y, look, content, anchor = 'start') =>
    svg('text', {x, y, 'class': look, 'text-anchor': anchor}, content);

  const drawRow = (title, pieces, y, labelY, titleY) => {
    const {address, look, text: name} = pieces[0];
    const leftward = !narrow && xOf(address) > right - 320;
    return [
      text(0, narrow ? titleY : y + 22, `heading ${look}`, title),
      pages.map((page, i) => [
        Array.from({length: systemPage / mrPage}, (_, n) => svg('rect', {class: 'mr-page', y,
          x: xOf(page + BigInt(n * mrPage)), width: pageWidth * mrPage / systemPage,
          height: rowHeight})),
        i !== 0 && text(xOf(page) - gap / 2, y + 20, 'dim', '\u2026', 'middle'),
      ]),
      pieces.map(piece => piece.bytes !== 0 && svg('rect', {class: piece.look, y,
        x: xOf(piece.address), width: widthOf(piece), height: rowHeight})),
      text(narrow ? 0 : xOf(address) + (leftward ? widthOf(pieces[0]) : 0), labelY, `code ${look}`,
          `${name} at ${hex(address)}`, leftward ? 'end' : 'start'),
    ];
  };
  const [from, to] = [middleOf(meant[0]), middleOf(used[0])];
  const y = top + titleRoom;
  const pageLabel = (page, i) => {
    const leftward = narrow && i !== 0;
    return text(xOf(page) + (leftward && i === pages.length - 1 ? pageWidth : leftward ? 1.5 * pageWidth : 0),
        13 + (narrow ? 16 * i : 0), 'dim', `${sizeText(systemPage)} system page at ${hex(page)}`,
        leftward ? 'end' : 'start');
  };
  return [
    svg('svg', {'viewBox': `0 0 ${narrow ? 400 : 1100} ${206 + y + titleRoom}`, 'role': 'img',
      'aria-label': caption},
    pages.map((page, i) => [pageLabel(page, i),
      svg('path', {class: 'bracket', d: `M${xOf(page)} ${26 + top}v-6h${pageWidth}v6`})]),
    drawRow(titles[0], meant, 54 + y, 46 + y, 28 + y),
    drawRow(titles[1], used, 140 + y, 192 + y + titleRoom, 192 + y),
    svg('path', {class: 'arrow', d: `M${from} ${90 + y}v23H${to}v24m-5 -8l5 8l5 -8`})),
    el('figcaption', `${caption} Each box is an MR page of ${sizeText(mrPage)}.`),
  ];
}
