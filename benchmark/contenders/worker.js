'use strict';
// A Worker for each guest, with the least RPC that matches answers to calls.

const { once } = require('node:events');
const { MessageChannel, Worker } = require('node:worker_threads');
const { expressionSource } = require('../workload');

const startWorker = (body, options) => new Worker(
  `const { parentPort, workerData } = require('node:worker_threads');\n${body}`, { eval: true, ...options });

const SERVE = `
  const functions = ${expressionSource};
  parentPort.on('message', ([id, name, argument]) => parentPort.postMessage([id, functions[name](argument)]));
  parentPort.postMessage('ready');`;

const RALLY = `
  let hits;
  workerData.on('message', (count) =>
    count === hits ? parentPort.postMessage(count) : workerData.postMessage(count + 1));
  parentPort.on('message', (count) => {
    hits = count;
    workerData.postMessage(1);
  });`;

exports.label = 'Worker';

exports.load = () => ({
  async start({ timeLimitMs } = {}) {
    const worker = startWorker(SERVE);
    await once(worker, 'message');
    const pending = new Map();
    let lastId = 0;
    worker.on('message', ([id, result]) => {
      pending.get(id)(result);
      pending.delete(id);
    });
    const call = (name, argument, transfer) => new Promise((resolve) => {
      pending.set(++lastId, resolve);
      worker.postMessage([lastId, name, argument], transfer);
    });
    const callWithLimit = (...args) => new Promise((resolve, reject) => {
      const timer = setTimeout(() => worker.terminate().then(() => reject(new Error('Timed out'))), timeLimitMs);
      call(...args).then(resolve).finally(() => clearTimeout(timer));
    });
    return { call: timeLimitMs ? callWithLimit : call };
  },

  startEcho: () => startWorker('parentPort.on("message", (number) => parentPort.postMessage(number + 1));'),

  async startRally() {
    const [server] = Object.values(new MessageChannel())
      .map((port) => startWorker(RALLY, { workerData: port, transferList: [port] }));
    return async (hits) => {
      server.postMessage(hits);
      return (await once(server, 'message'))[0];
    };
  },
});
