'use strict';
// Results as Markdown tables.

const os = require('node:os');

const { format } = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

function describeMachine() {
  const gigabytes = Math.round(os.totalmem() / 2 ** 30);
  return `Node ${process.versions.node}, ${os.type()} ${os.arch()}, ` +
    `${os.availableParallelism()} cores (${os.cpus()[0]?.model.trim()}), ${gigabytes} GB`;
}

/** @param {string[][]} lines The heading first. */
function table(lines) {
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => (line[column] ?? '').length)));
  const print = (line) => `| ${widths.map((width, column) => (line[column] ?? '').padEnd(width)).join(' | ')} |\n`;
  return [lines[0], widths.map((width) => '-'.repeat(width)), ...lines.slice(1)].map(print).join('');
}

/** Differences of memory or time can be zero or less, and then a ratio means nothing. */
const ratioOf = (ours, theirs) => (ours > 0 && theirs > 0 ? ours / theirs : undefined);

function scenarioTable({ name, title, metrics, rows }) {
  const cells = (row) => {
    if (!row.medians) return [row.failure ? `FAILED: ${row.failure}` : `skipped: ${row.skipped}`];
    return Object.entries(row.medians).map(([key, value]) => {
      const ratio = row !== rows[0] && ratioOf(rows[0].medians?.[key], value);
      return ratio ? `${format(value)} (${format(ratio)}x)` : format(value);
    });
  };
  const heading = [name, ...Object.values(metrics).map(({ unit }) => unit)];
  return `${title}\n\n${table([heading, ...rows.map((row) => [row.label, ...cells(row)])])}`;
}

/** A scenario's first row beside the best of the others, by its first metric. */
function headline({ metrics, rows: [ours, ...others] }) {
  const [[key, { unit, better }]] = Object.entries(metrics);
  const direction = better === 'higher' ? -1 : 1;
  const [best] = others
    .filter((row) => row.medians && !row.aside)
    .sort((a, b) => direction * (a.medians[key] - b.medians[key]));
  const compare = (metric) => ratioOf(ours.medians?.[metric], best?.medians[metric]);
  return {
    unit,
    better,
    value: ours.medians?.[key],
    rival: best?.label,
    ratio: compare(key),
    cpuRatio: key === 'rate' ? compare('cpu') : undefined,
  };
}

function summaryTable(results) {
  const times = (ratio) => (ratio ? `${format(ratio)}x` : '');
  return `Summary\n\n${table([
    ['scenario', 'figure', 'best other', 'ratio', 'better is', 'ratio of CPU time'],
    ...results.map((result) => {
      const { unit, better, value, rival, ratio, cpuRatio } = headline(result);
      const figure = value === undefined ? 'none' : `${format(value)} ${unit}`;
      return [result.name, figure, rival, times(ratio), better, times(cpuRatio)];
    }),
  ])}`;
}

module.exports = { describeMachine, format, headline, scenarioTable, summaryTable };
