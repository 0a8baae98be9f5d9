'use strict';
// The server that debuggers find guests through, as they find a Node.js that was started with --inspect.
const { once } = require('node:events');
const { createServer } = require('node:http');
const { isIP } = require('node:net');
const { WebSocketServer } = require('ws');
const { serveSocket } = require('./socket');
const { targets } = require('./targets');
const { knownOptions, number } = require('../validation/validate');

const ADDRESS = '127.0.0.1';
const MAX_COMMAND_BYTES = 16 * 1024 * 1024;

/**
 * A web page can have its own name lead to loopback, and would then be let read the ids. It cannot
 * choose the Host that its browser sends, so only names that need no DNS are served.
 * @param {string} [host]
 */
function isOwnHost(host = '') {
  const [, inBrackets, plain] = /^(?:\[([\da-f:.]+)\]|([\w.]+))(?::\d{1,5})?$/i.exec(host) ?? [];
  // Some systems route 0.0.0.0 and :: to loopback, and browsers do not take those for local.
  if (inBrackets) return isIP(inBrackets) === 6 && /[1-9a-f]/i.test(inBrackets);
  return isIP(plain) === 4 ? !plain.startsWith('0.') : plain?.toLowerCase() === 'localhost';
}

/** @param {string} host */
const listTargets = (host) => Array.from(targets, ([id, { filename }]) => ({
  id,
  type: 'node',
  title: filename,
  description: 'green thread',
  url: filename,
  webSocketDebuggerUrl: `ws://${host}/${id}`,
  devtoolsFrontendUrl: `devtools://devtools/bundled/js_app.html?v8only=true&ws=${host}/${id}`,
}));

/** @type {Map<string, (host: string) => unknown>} */
const PAGES = new Map(Object.entries({
  '/json': listTargets,
  '/json/list': listTargets,
  '/json/version': () => ({ Browser: `node.js/${process.version}`, 'Protocol-Version': '1.1' }),
  '/json/protocol': () => require('devtools-protocol/json/js_protocol.json'),
}));

/** @param {import('node:http').IncomingMessage} request */
const pathOf = ({ url = '' }) => url.split('?', 1)[0].replace(/\/$/, '');

/** @type {import('node:http').RequestListener} */
function servePage(request, response) {
  const { host = '' } = request.headers;
  const page = request.method === 'GET' && PAGES.get(pathOf(request));
  if (!isOwnHost(host)) response.writeHead(400, { 'content-type': 'text/plain' }).end('The Host must be localhost or an IP address');
  else if (!page) response.writeHead(404).end();
  else response.writeHead(200, { 'content-type': 'application/json; charset=UTF-8', 'cache-control': 'no-store' }).end(JSON.stringify(page(host)));
}

/** @param {number} port */
async function listen(port) {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_COMMAND_BYTES });
  const server = createServer(servePage);
  server.on('connection', (socket) => socket.unref());
  server.on('upgrade', (request, socket, head) => {
    const target = isOwnHost(request.headers.host) && targets.get(pathOf(request).slice(1));
    if (target) sockets.handleUpgrade(request, socket, head, (opened) => serveSocket(opened, target.connection));
    else socket.on('error', () => {}).end('HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n', () => socket.destroy());
  });
  await once(server.listen(port, ADDRESS), 'listening');
  // As with --inspect, a program ends when its work does.
  server.unref();

  /** @type {Promise<void> | undefined} */
  let closed;
  const close = () => (closed ??= new Promise((resolve) => {
    server.close();
    server.closeAllConnections();
    sockets.close(() => resolve());
    for (const socket of sockets.clients) socket.terminate();
  }));
  return { url: `http://${ADDRESS}:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`, close, [Symbol.asyncDispose]: close };
}

/** @param {unknown} [options] */
function openInspector(options) {
  const { port = 0 } = knownOptions('options', options, 'inspector');
  return listen(number('options.port', port, { max: 65535, integer: true }));
}

module.exports = { openInspector };
