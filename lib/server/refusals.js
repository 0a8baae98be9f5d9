'use strict';
// Why a request did not reach a tenant, and which status answers each failure.
const { STATUS_CODES } = require('node:http');
const { threadError } = require('../rpc/errors');

/** What logs use for a request whose client left before the head. It is never sent. */
const CLIENT_LEFT = 499;

/** Kept beside the errors, since a guest can throw one with any code. @type {WeakMap<object, { status: number, retryMs: number }>} */
const answers = new WeakMap();

/**
 * @param {Error} error
 * @param {number} status
 * @param {{ cause?: unknown, retryMs?: number }} [details]
 */
function refusal(error, status, { cause, retryMs = 0 } = {}) {
  answers.set(error, { status, retryMs });
  if (cause !== undefined) Object.defineProperty(error, 'cause', { value: cause, writable: true, configurable: true });
  return error;
}

/** Only a valid id is quoted, so no message holds a line break of a client's. */
const refusals = {
  badId: () => refusal(threadError('NO_SUCH_TENANT', "A tenant's id has up to 255 letters, digits and _@+=~-, with single dots, colons or spaces between them"), 404),
  noId: () => refusal(threadError('NO_SUCH_TENANT', 'The request names no tenant'), 404),
  /** @type {(id: string, cause?: unknown) => Error} */
  unknown: (id, cause) => refusal(threadError('NO_SUCH_TENANT', `There is no tenant '${id}'`), 404, { cause }),
  /** @type {(id: string, limit: number) => Error} */
  busy: (id, limit) => refusal(threadError('QUEUE_FULL', `The tenant '${id}' has ${limit} requests in flight. The option maxInFlight sets that limit`), 503),
  /** @type {(id: string, limit: number) => Error} */
  tooManySockets: (id, limit) => refusal(threadError('QUEUE_FULL', `The tenant '${id}' has ${limit} WebSockets. The option webSockets.maxSockets sets that limit`), 503),
  /** @param {number} limit */
  full: (limit) => refusal(threadError('CAPACITY', `${limit} tenants are running, and none is idle. The option maxRunning sets that limit`), 503),
  /** @param {number} limit */
  tooManyStarts: (limit) => refusal(threadError('CAPACITY', `${limit} tenants are starting already`), 503),
  /** @type {(id: string, retryMs: number, why: string) => Error} */
  backingOff: (id, retryMs, why) =>
    refusal(threadError('BACKING_OFF', `The tenant '${id}' ${why}, and may try again in ${Math.ceil(retryMs)} ms`), 503, { retryMs }),
  /** @type {(id: string, ms: number, option: string) => Error} */
  slowStart: (id, ms, option) => refusal(threadError('TIMEOUT', `The tenant '${id}' did not start within ${ms} ms. The option ${option} sets that limit`), 504),
  closing: () => refusal(threadError('CLOSING', 'The tenants are closed'), 503),
  /** @param {string} id */
  evicted: (id) => refusal(threadError('CLOSING', `The tenant '${id}' was stopped as it started`), 503),
};

/** A guest that forges one of these gains nothing: its response may have any status. @type {Map<unknown, number>} */
const STATUS_BY_CODE = new Map([
  ['ERR_GREEN_THREAD_TIMEOUT', 504],
  ['ERR_GREEN_THREAD_CAPACITY', 503],
  ['ERR_GREEN_THREAD_CLOSING', 503],
  ['ERR_GREEN_THREAD_CPU_LIMIT', 503],
  ['ERR_GREEN_THREAD_CRASHED', 503],
  ['ERR_GREEN_THREAD_EXITED', 503],
  ['ERR_GREEN_THREAD_INTERRUPTED', 503],
  ['ERR_GREEN_THREAD_OUT_OF_MEMORY', 503],
  ['ERR_GREEN_THREAD_QUEUE_FULL', 503],
]);

/** @param {any} error */
const isRefusal = (error) => answers.has(error);

/** @param {any} error Anything at all. */
const statusOf = (error) => answers.get(error)?.status ?? STATUS_BY_CODE.get(error?.code) ?? 500;

/**
 * The answer to a failure. It tells a client nothing but the status.
 * @param {number} status
 * @param {any} error
 */
function answerTo(status, error) {
  const body = `${STATUS_CODES[status]}\n`;
  /** @type {Record<string, string>} */
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'content-length': `${body.length}` };
  if (status === 503) headers['retry-after'] = `${Math.ceil((answers.get(error)?.retryMs || 1) / 1000)}`;
  return { headers, body };
}

module.exports = { CLIENT_LEFT, answerTo, isRefusal, refusals, statusOf };
