'use strict';
// Runs the chosen scenarios and prints their results.

const { writeFileSync } = require('node:fs');
const { parseArgs } = require('node:util');
const { drawChart } = require('./chart');
const { describeMachine, scenarioTable, summaryTable } = require('./report');
const { runScenario } = require('./runner');
const scenarios = require('./scenarios');

const USAGE = `Usage: npm run bench -- [options] [filter...]

A filter chooses the scenarios whose names contain it.

  --quick        Small sizes and one run: a check that all works, not a measurement
  --runs N       Runs of each contender, of which the median counts (default 3)
  --json FILE    Write the results, with every run's figures
  --chart FILE   Draw the ratios as an SVG chart
  --list         Name the scenarios`;

/** @param {string} message @returns {never} */
function refuse(message) {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        quick: { type: 'boolean', default: false },
        runs: { type: 'string' },
        json: { type: 'string' },
        chart: { type: 'string' },
        list: { type: 'boolean' },
        help: { type: 'boolean' },
      },
    });
  } catch (error) {
    return refuse(error.message);
  }
}

async function main() {
  const { values: options, positionals: filters } = readArguments();
  if (options.help) return console.log(USAGE);
  const runs = Number(options.runs ?? (options.quick ? 1 : 3));
  if (!Number.isInteger(runs) || runs < 1) refuse('--runs takes a whole number, 1 or more.');
  for (const filter of filters) {
    if (!scenarios.some(({ name }) => name.includes(filter))) refuse(`No scenario's name contains "${filter}".`);
  }
  const chosen = scenarios.filter(({ name }) => !filters.length || filters.some((filter) => name.includes(filter)));
  if (options.list) return chosen.forEach(({ name, title }) => console.log(name.padEnd(24), title));

  const machine = describeMachine();
  console.log(`${machine}\n${options.quick ? 'Quick mode, at reduced sizes' : `Medians of ${runs} alternating runs`}.`);
  console.log('In parentheses: the first row\'s figure divided by that row\'s.\n');
  const results = [];
  for (const scenario of chosen) {
    const progress = `[${results.length + 1}/${chosen.length}] ${scenario.name}`;
    results.push(await runScenario(scenario, { runs, quick: options.quick, progress }));
    console.log(scenarioTable(results.at(-1)));
  }
  console.log(summaryTable(results));
  if (options.json) writeFileSync(options.json, `${JSON.stringify({ machine, ...options, runs, results }, null, 2)}\n`);
  if (options.chart) writeFileSync(options.chart, drawChart(results, machine));
  if (results.some(({ rows }) => rows.some((row) => row.failure))) process.exitCode = 1;
}

main();
