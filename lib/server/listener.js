'use strict';
// Gives each request of a node:http server to its tenant, and answers those that fail.
const { performance } = require('node:perf_hooks');
const { forward, statusOfClientError } = require('./exchange');
const { answerTo, isRefusal, refusals, statusOf } = require('./refusals');
const { invalidType } = require('../rpc/errors');

/** @typedef {import('node:http').IncomingMessage} Incoming */
/** @typedef {import('node:http').ServerResponse} Outgoing */
/** @typedef {(req: Incoming) => unknown} Pick */

/**
 * @param {unknown} picked
 * @returns {Promise<string>}
 */
async function readId(picked) {
  const id = await picked;
  if (id === undefined || id === null) throw refusals.noId();
  if (typeof id !== 'string') throw invalidType('pick(req)', 'a string, or undefined for no tenant', id);
  return id;
}

/**
 * `req.headers.host.split()` throws for a request of HTTP/1.0 with no Host, and that is the client's fault.
 * @param {Incoming} req
 * @param {unknown} error Of `pick`.
 */
const statusOfPick = ({ headers }, error) => (isRefusal(error) ? statusOf(error) : headers.host || headers[':authority'] ? 500 : 400);

/**
 * @param {Outgoing} res
 * @param {number} status
 * @param {unknown} error
 */
function answer(res, status, error) {
  // Other middleware, such as a timeout, may have answered meanwhile.
  if (res.headersSent) return;
  const { headers, body } = answerTo(status, error);
  res.writeHead(status, headers).end(body);
}

/** @type {(instance: import('./instance').Instance, req: Incoming, res: Outgoing, done: import('./exchange').Done) => void} */
const askTenant = (instance, req, res, done) => forward(instance.thread, req, res, instance.limits, done);

/**
 * @param {import('./roster').Roster} roster
 * @param {import('./reporter').Reporter} reporter
 * @param {Pick} pick
 * @param {typeof askTenant} [ask]
 */
function makeListener(roster, reporter, pick, ask = askTenant) {
  /**
   * @param {import('./instance').Instance} instance Taken.
   * @param {Incoming} req
   * @param {Outgoing} res
   */
  function send(instance, req, res) {
    const { tenant } = instance;
    tenant.requests++;
    ask(instance, req, res, (error, outcome) => {
      const { status = statusOfClientError(error) ?? statusOf(error), cpuTimeMs, wallTimeMs } = outcome;
      instance.release();
      if (outcome.status === undefined) answer(res, status, error);
      if (error !== undefined) reporter.failed(tenant.id, error, status, statusOfClientError(error) !== undefined);
      reporter.requestEnded(tenant.id, status, cpuTimeMs, wallTimeMs);
    });
  }

  /**
   * @param {unknown} picked
   * @param {Incoming} req
   * @param {Outgoing} res
   * @param {unknown} next
   */
  async function sendWhenRunning(picked, req, res, next) {
    const arrivedAt = performance.now();
    let id;
    let instance;
    try {
      id = await readId(picked);
      instance = roster.take(id) ?? (await roster.wait(id));
    } catch (error) {
      const status = id === undefined ? statusOfPick(req, error) : statusOf(error);
      if (status === 404 && typeof next === 'function') return next();
      answer(res, status, error);
      reporter.failed(id, error, status, status < 500);
      return reporter.requestEnded(id, status, 0, performance.now() - arrivedAt);
    }
    return send(instance, req, res);
  }

  /**
   * A request to a running tenant makes one closure here, and no promise or timer.
   * @param {Incoming} req
   * @param {Outgoing} res
   * @param {unknown} [next]
   */
  return function listener(req, res, next) {
    let picked;
    try {
      picked = pick(req);
    } catch (error) {
      picked = Promise.reject(error);
    }
    const instance = roster.take(picked);
    if (instance !== undefined) send(instance, req, res);
    else sendWhenRunning(picked, req, res, next);
  };
}

module.exports = { makeListener };
