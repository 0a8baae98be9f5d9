'use strict';
// Runs a scenario's entrants in turn, each run in a fresh process.

const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const path = require('node:path');
const { allowedCpus, median } = require('./measure');

const TRIAL = path.join(__dirname, 'trial.js');
const TRIAL_TIMEOUT_MS = 10 * 60 * 1000;

/**
 * @typedef {object} Entrant One row of a scenario's table.
 * @property {string} contender A file in contenders/.
 * @property {string} [label]
 * @property {object} [params] Passed to the scenario's `run`.
 * @property {string[]} [flags] For Node.
 * @property {Record<string, string>} [env]
 * @property {boolean} [oneCore] Run under `taskset`.
 * @property {boolean} [selectivePin] Needs two CPUs that it can name.
 * @property {boolean} [aside] Shown, but not what the first row is judged against.
 *
 * @typedef {object} Scenario
 * @property {string} name
 * @property {string} title
 * @property {Record<string, {unit: string, better: 'higher' | 'lower'}>} metrics The headline comes first.
 * @property {Entrant[]} entrants The first is compared with the others.
 * @property {(contender: object, params: object) => Promise<Record<string, number>>} run
 */

/** @param {Entrant} entrant @returns {string | undefined} */
function reasonToSkip(entrant) {
  if (entrant.oneCore && (!allowedCpus().length || spawnSync('taskset', ['--version']).error)) return 'needs taskset';
  if (entrant.selectivePin && allowedCpus().length < 2) return 'needs Linux and two CPUs';
  return require(`./contenders/${entrant.contender}`).unavailable;
}

/** @param {Scenario} scenario @param {Entrant} entrant @param {boolean} quick */
async function runTrial(scenario, entrant, quick) {
  const { flags = [] } = require(`./contenders/${entrant.contender}`);
  const [command, ...args] = [
    ...(entrant.oneCore ? ['taskset', '-c', String(allowedCpus()[0])] : []),
    process.execPath, '--expose-gc', ...flags, ...(entrant.flags ?? []), TRIAL,
    JSON.stringify({ scenario: scenario.name, contender: entrant.contender, params: entrant.params, quick }),
  ];
  const child = spawn(command, args, {
    env: { ...process.env, ...entrant.env },
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    timeout: TRIAL_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  let figures;
  child.once('message', (message) => {
    figures = message;
    // Ending a thousand Workers one by one takes longer than measuring them.
    child.kill('SIGKILL');
  });
  const [code, signal] = await once(child, 'close');
  if (!figures) throw new Error(`ended with ${signal ?? `code ${code}`}`);
  for (const metric of Object.keys(scenario.metrics)) {
    if (!Number.isFinite(figures[metric])) throw new Error(`gave no figure for ${metric}`);
  }
  return figures;
}

/** @param {string} text */
function showProgress(text) {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
  else if (text) process.stderr.write(`${text}\n`);
}

/**
 * @param {Scenario} scenario
 * @param {{runs: number, quick: boolean, progress: string}} options
 */
async function runScenario(scenario, { runs, quick, progress }) {
  const { name, title, metrics, entrants } = scenario;
  const rows = entrants.map((entrant) => ({
    label: entrant.label ?? require(`./contenders/${entrant.contender}`).label,
    aside: entrant.aside,
    skipped: reasonToSkip(entrant),
    runs: [],
  }));
  for (let run = 1; run <= runs; run++) {
    for (const [index, row] of rows.entries()) {
      if (row.skipped || row.failure) continue;
      showProgress(`${progress}: ${row.label}, run ${run} of ${runs}`);
      try {
        row.runs.push(await runTrial(scenario, entrants[index], quick));
      } catch (error) {
        row.failure = error.message;
      }
    }
  }
  showProgress('');
  for (const row of rows) {
    if (row.skipped || row.failure) continue;
    row.medians = Object.fromEntries(Object.keys(metrics).map((key) => [key, median(row.runs.map((run) => run[key]))]));
  }
  return { name, title, metrics, rows };
}

module.exports = { runScenario };
