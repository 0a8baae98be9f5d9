'use strict';
// Strips types with Node's own stripper, which keeps every line and column. It runs in Workers,
// since a guest's source can make it take any time, or overflow its stack. A host that is blocked in
// callSync() has no event loop, so each step here can also be taken by calling advance().
const { stripTypeScriptTypes } = /** @type {any} */ (require('node:module'));
const { performance } = require('node:perf_hooks');
const { clearInterval, setInterval } = require('node:timers');
const { MessageChannel, Worker, receiveMessageOnPort } = require('node:worker_threads');
const { coded } = require('../../rpc/errors');
const { isHostBlocked } = require('../calls/deadlocks');
const { Recent } = require('./recent');

/** The stripper needs some hundred times a source's size, and no limit of a Worker's covers that. */
const MAX_CHARACTERS = 2 * 1024 * 1024;
/** For all of one guest's sources together. */
const BUDGET_MS = 20_000;
const MAX_WORKERS = 4;
/** Another Worker starts only once each has been at its job for so long. */
const PATIENCE_MS = 500;
const IDLE_MS = 5000;
const TICK_MS = 100;
/** How long a blocked host waits before it looks at its call's deadline again. */
const WAIT_MS = 20;
const SYNTAX_CODES = ['ERR_INVALID_TYPESCRIPT_SYNTAX', 'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX'];

const WORKER_SOURCE = `
const { port, replies } = require('node:worker_threads').workerData;
port.on('message', (source) => {
  try {
    port.postMessage({ source: require('node:module').stripTypeScriptTypes(source) });
  } catch (error) {
    port.postMessage({ code: error?.code, message: String(error?.message ?? error), line: /^.*:(\\d+)\\n/.exec(error?.stack)?.[1] });
  }
  Atomics.add(replies, 0, 1);
  Atomics.notify(replies, 0);
});`;

/** @typedef {{ source?: string, code?: string, message?: string, line?: string }} Outcome */
/** @typedef {{ owner: Owner, loaded: { url: string, source: string }, outcome?: Outcome, onDone?: () => void }} Job */
/** One guest. @typedef {{ jobs: Job[], msLeft: number }} Owner */
/** @typedef {{ worker: Worker, port: import('node:worker_threads').MessagePort, job: Job | undefined, since: number }} Lane */

/** By source. @type {Recent<Outcome>} */
const outcomes = new Recent(32 * 1024 * 1024);
/** Those with jobs, none of which is running. They take turns. @type {Set<Owner>} */
const waiting = new Set();
/** @type {Set<Lane>} */
const lanes = new Set();
const replies = new Int32Array(new SharedArrayBuffer(4));
/** @type {NodeJS.Timeout | undefined} */
let ticker;

/** @type {Outcome} */
const OUT_OF_TIME = { message: `a guest's TypeScript may take ${BUDGET_MS / 1000} s in all` };

/**
 * @param {Job} job The first of its owner's.
 * @param {Outcome} outcome
 */
function finish(job, outcome) {
  const { owner } = job;
  owner.jobs.shift();
  waiting.delete(owner);
  if (owner.jobs.length) waiting.add(owner);
  job.outcome = outcome;
  job.onDone?.();
}

/** @param {Lane} lane */
function retire(lane) {
  lanes.delete(lane);
  lane.port.close();
  lane.worker.terminate();
}

/**
 * @param {Lane} lane
 * @param {Outcome} outcome
 */
function conclude(lane, outcome) {
  const { job, since } = lane;
  const isSound = outcome.source !== undefined || SYNTAX_CODES.includes(`${outcome.code}`);
  // After any other failure, the stripper's own state may be broken.
  if (!isSound) retire(lane);
  if (!job) return;
  lane.job = undefined;
  lane.since = performance.now();
  job.owner.msLeft -= lane.since - since;
  if (isSound) outcomes.set(job.loaded.source, outcome, job.loaded.source.length + 256);
  finish(job, outcome);
}

function openLane() {
  const { port1: port, port2 } = new MessageChannel();
  // With none of the host's flags, so that nothing is preloaded.
  const worker = new Worker(WORKER_SOURCE, { eval: true, execArgv: ['--no-warnings'], env: {}, workerData: { port: port2, replies }, transferList: [port2] });
  /** @type {Lane} */
  const lane = { worker, port, job: undefined, since: 0 };
  /** @param {Outcome} outcome */
  const onOutcome = (outcome) => (conclude(lane, outcome), advance());
  port.on('message', onOutcome).unref();
  worker.on('error', (/** @type {Error} */ { message }) => onOutcome({ message })).unref();
  lanes.add(lane);
  ticker ??= setInterval(advance, TICK_MS).unref();
  return lane;
}

/**
 * @param {Job} job
 * @param {number} now
 * @returns {boolean} False if it must wait.
 */
function begin(job, now) {
  const known = outcomes.get(job.loaded.source) ?? (job.owner.msLeft <= 0 ? OUT_OF_TIME : undefined);
  if (known) return (finish(job, known), true);
  let lane = [...lanes].find((each) => !each.job);
  if (!lane && (lanes.size === MAX_WORKERS || [...lanes].some(({ since }) => now - since < PATIENCE_MS))) return false;
  try {
    lane ??= openLane();
  } catch (/** @type {any} */ error) {
    return (finish(job, { code: error.code, message: `no Worker can start. ${error.message}` }), true);
  }
  waiting.delete(job.owner);
  Object.assign(lane, { job, since: now }).port.postMessage(job.loaded.source);
  return true;
}

function advance() {
  const now = performance.now();
  for (const lane of lanes) {
    const reply = receiveMessageOnPort(lane.port);
    if (reply) conclude(lane, reply.message);
    else if (now - lane.since > (lane.job?.owner.msLeft ?? IDLE_MS)) conclude(lane, OUT_OF_TIME);
  }
  for (const owner of waiting) if (!begin(owner.jobs[0], now)) break;
  if (lanes.size) return;
  clearInterval(ticker);
  ticker = undefined;
}

/** @type {(url: string, why: string | undefined, code?: string) => Error} */
const cannotStrip = (url, why, code = 'ERR_INVALID_TYPESCRIPT_SYNTAX') => coded(code, `Cannot strip the TypeScript of ${url}: ${why}`);

/** @param {Job} job Has its outcome. */
function resultOf({ loaded: { url }, outcome: { source, code, message, line } = {} }) {
  if (source !== undefined) return source;
  if (code && SYNTAX_CODES.includes(code)) throw coded(code, `${message} (TypeScript at ${url}${line ? `:${line}` : ''})`, SyntaxError);
  throw cannotStrip(url, message, code === 'ERR_ACCESS_DENIED' ? code : undefined);
}

/** One guest's share of the Workers. */
class TypeStripper {
  /** @type {Owner} */
  #owner = { jobs: [], msLeft: BUDGET_MS };
  /** By the URL that was asked for: the jobs that a blocked host has stopped waiting for. @type {Map<string, Job>} */
  #unfinished = new Map();

  /** @param {string} asked */
  unfinished(asked) {
    return this.#unfinished.get(asked)?.loaded;
  }

  /**
   * @param {string} asked
   * @param {Job['loaded']} loaded
   * @returns {string | Promise<string> | undefined} Undefined if the host is blocked, and must call again.
   */
  strip(asked, loaded) {
    const job = this.#unfinished.get(asked) ?? this.#start(loaded);
    this.#unfinished.delete(asked);
    const seen = Atomics.load(replies, 0);
    if (!job.outcome) advance();
    if (job.outcome) return resultOf(job);
    if (!isHostBlocked()) return new Promise((resolve) => (job.onDone = () => resolve(job))).then(resultOf);
    Atomics.wait(replies, 0, seen, WAIT_MS);
    this.#unfinished.set(asked, job);
    return undefined;
  }

  /** Gives up what is still to do. */
  end() {
    this.#owner.msLeft = 0;
  }

  /** @param {Job['loaded']} loaded */
  #start(loaded) {
    const { url, source } = loaded;
    if (!stripTypeScriptTypes) throw cannotStrip(url, `Node.js ${process.version} cannot do that. Use 22.13 or later, or compile it first`, 'ERR_NO_TYPESCRIPT');
    if (source.length > MAX_CHARACTERS) throw cannotStrip(url, `it has over ${MAX_CHARACTERS} characters. Compile it first`, 'ERR_FS_FILE_TOO_LARGE');
    /** @type {Job} */
    const job = { owner: this.#owner, loaded, outcome: outcomes.get(source) };
    if (!job.outcome && this.#owner.jobs.push(job) === 1) waiting.add(this.#owner);
    return job;
  }
}

module.exports = { TypeStripper };
