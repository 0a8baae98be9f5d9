'use strict';

const { once } = require('node:events');
const net = require('node:net');
const { forward, statusOfClientError } = require('../../lib/server/exchange');
const { spawnModule } = require('./spawn');

/**
 * A guest whose handler has this body, and a listener that forwards to it. In the guest, `note(value)` is for `noted()`,
 * and `await gate` waits for `open()`. `outcome()` gives what the next exchange to end was told.
 */
function forwarder(body, limits = {}, options = undefined) {
  const thread = spawnModule(
    `let note, release;
     const notes = new Promise((resolve) => (note = resolve));
     const gate = new Promise((resolve) => (release = resolve));
     const bytes = (text) => new TextEncoder().encode(text);
     const state = {};
     export const noted = () => notes, open = () => release(), read = () => state;
     export default { async fetch(request, env, ctx) { ${body} } };`,
    options,
  );
  const outcomes = [];
  let onOutcome;
  const listener = (req, res) =>
    forward(thread, req, res, limits, (error, outcome) => {
      if (outcome.status === undefined) res.writeHead(statusOfClientError(error) ?? 500, { 'content-length': 0 }).end();
      outcomes.push({ error, ...outcome });
      onOutcome?.();
    });
  async function outcome() {
    while (!outcomes.length) await new Promise((resolve) => (onOutcome = resolve));
    return outcomes.shift();
  }
  return { thread, listener, outcome, outcomes, noted: () => thread.call('noted'), open: () => thread.call('open'), state: () => thread.call('read') };
}

/** A client that sends just what it is given. `text` is all that it has received, a character for each byte. */
function connect(server, request = '') {
  const socket = net.connect(server.address().port, '127.0.0.1').setEncoding('latin1').on('error', () => {});
  const client = {
    socket,
    text: '',
    closed: new Promise((resolve) => socket.on('close', () => resolve(client.text))),
    async until(pattern) {
      while (!pattern.test(client.text)) await once(socket, 'data');
      return client.text;
    },
  };
  socket.on('data', (chunk) => (client.text += chunk)).write(request, 'latin1');
  return client;
}

module.exports = { connect, forwarder };
