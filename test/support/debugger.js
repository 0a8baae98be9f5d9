'use strict';

// Debugs guests through a real socket, with a client that is not ours.

const { once } = require('node:events');
const CDP = require('chrome-remote-interface');
const { openInspector } = require('../..');

const servers = [];

async function openServer(options) {
  const server = await openInspector(options);
  servers.push(server);
  return server;
}

const portOf = (server) => Number(new URL(server.url).port);

/** Attaches to the newest guest, and enables its debugger. `scripts` fills with those that it is shown. */
async function attach(server) {
  const client = await CDP({ host: '127.0.0.1', port: portOf(server ?? (await openServer())), target: (list) => list.at(-1) });
  const scripts = [];
  client.Debugger.scriptParsed((script) => scripts.push(script));
  await client.Debugger.enable();
  return Object.assign(client, { scripts });
}

/** Starts `action`, and gives the pause that follows. For a client or a session. */
async function pauseAfter(debuggerEnd, action) {
  const [[event]] = await Promise.all([once(debuggerEnd, 'Debugger.paused'), action()]);
  return event.params ?? event;
}

/** Each frame as `name:line`, with lines counted from 1. */
const placesOf = ({ callFrames }) => callFrames.map(({ functionName, location }) => `${functionName}:${location.lineNumber + 1}`);

afterEach('close the inspector servers', () => Promise.all(servers.splice(0).map((server) => server.close())));

module.exports = { attach, openServer, pauseAfter, placesOf, portOf };
