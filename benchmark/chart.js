'use strict';
// One bar for each scenario that has a peer: how many times better than the
// best of them, on a logarithmic scale.

const { format, headline } = require('./report');

const WIDTH = 900;
const LABEL_WIDTH = 440;
const NOTE_WIDTH = 140;
const ROW_HEIGHT = 24;
const TOP = 56;

const escape = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function drawChart(results, machine) {
  const bars = results.filter(({ rows }) => rows[0].label === 'green-threads').flatMap((result) => {
    const { ratio, better, rival } = headline(result);
    return ratio ? [{ title: result.title, rival, gain: better === 'higher' ? ratio : 1 / ratio }] : [];
  });
  const logs = bars.map(({ gain }) => Math.log2(gain));
  const least = Math.min(0, ...logs);
  const scale = (WIDTH - LABEL_WIDTH - NOTE_WIDTH) / (Math.max(1, ...logs) - least);
  const x = (log) => Math.round(LABEL_WIDTH + (log - least) * scale);
  const bottom = TOP + bars.length * ROW_HEIGHT;
  const rows = bars.map(({ title, rival, gain }, index) => {
    const y = TOP + index * ROW_HEIGHT;
    const [left, right] = [x(Math.min(logs[index], 0)), x(Math.max(logs[index], 0))];
    return `<text x="${LABEL_WIDTH - 10}" y="${y + 16}" text-anchor="end">${escape(title)}</text>
<rect x="${left}" y="${y + 4}" width="${right - left}" height="16" fill="${gain < 1 ? '#bc4c00' : '#1a7f37'}"/>
<text x="${right + 6}" y="${y + 16}">${format(gain)}x ${escape(rival)}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 12}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="22" font-size="15" font-weight="bold">Times better than the best peer (logarithmic)</text>
<text x="12" y="40" fill="#59636e">${escape(machine)}</text>
${rows.join('\n')}
<path d="M${x(0)} ${TOP}V${bottom}" stroke="#59636e"/>
</svg>
`;
}

module.exports = { drawChart };
