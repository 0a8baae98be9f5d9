'use strict';
// Gives each 'upgrade' of a node:http server to its tenant. `ws` checks the handshake, the tenant's
// fetch handler answers it as any request, and a 101 makes it a Socket.
const { WebSocketServer } = require('ws');
const { forward } = require('./exchange');
const { GuestSockets } = require('./guest-sockets');
const { Handshake, LastResponse, waitsForTurn } = require('./handshake');
const { makeListener } = require('./listener');
const { refusals } = require('./refusals');

/** @typedef {import('./instance').Instance} Instance */
/** @typedef {import('node:http').IncomingMessage} Incoming */
/** @typedef {import('node:net').Socket} Transport */

/** After this long in silence, TCP starts to ask whether a client is still there. */
const KEEP_ALIVE_MS = 60_000;

/** @type {WeakMap<Instance, GuestSockets>} */
const socketsByInstance = new WeakMap();

/**
 * @param {Instance} instance
 * @param {import('./reporter').Reporter} reporter
 */
function socketsOf(instance, reporter) {
  const sockets = socketsByInstance.get(instance) ?? new GuestSockets(instance, (error) => reporter.failed(instance.tenant.id, error));
  socketsByInstance.set(instance, sockets);
  return sockets;
}

/**
 * A server may ignore an offer of another protocol, such as the h2c that some clients add to every
 * request. But Node has stopped parsing, so only a request with no body can still be served.
 * @param {Incoming} req
 */
const isOrdinary = ({ headers }) =>
  headers.upgrade?.toLowerCase() !== 'websocket' && !Number(headers['content-length']) && headers['transfer-encoding'] === undefined;

/**
 * @param {import('./roster').Roster} roster
 * @param {import('./reporter').Reporter} reporter
 * @param {import('./listener').Pick} pick
 */
function makeUpgrade(roster, reporter, pick) {
  /**
   * @param {Incoming} req
   * @param {Transport} transport
   * @param {Buffer} head
   */
  return function upgrade(req, transport, head) {
    if (waitsForTurn(transport, () => upgrade(req, transport, head))) return undefined;
    const server = /** @type {import('node:events').EventEmitter | undefined} */ (Reflect.get(transport, 'server'));
    if (isOrdinary(req) && server?.listenerCount('request')) return void server.emit('request', req, new LastResponse(req, transport));

    /** @type {Handshake} */
    let res;
    /** @type {import('ws').WebSocket | undefined} */
    let opened;
    // One for each handshake, since it holds the tenant's limit, and that is known only later.
    const switcher = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      // It would queue pongs without end for a client that does not read. Socket answers instead.
      autoPong: false,
      handleProtocols: () => res.protocol || false,
      verifyClient(_, /** @type {(isAccepted: boolean) => void} */ proceed) {
        res = new Handshake(req, transport);
        makeListener(roster, reporter, pick, (instance, _req, _res, done) => ask(instance, proceed, done))(req, res);
      },
    });

    /**
     * @param {Instance} instance
     * @param {(isAccepted: boolean) => void} proceed
     * @param {import('./exchange').Done} done
     */
    function ask(instance, proceed, done) {
      const sockets = socketsOf(instance, reporter);
      if (!sockets.admit(transport)) {
        return done(refusals.tooManySockets(instance.tenant.id, sockets.limits.maxSockets), { status: undefined, cpuTimeMs: 0, wallTimeMs: 0 });
      }
      res.onAccept = (deliver) => {
        switcher.options.maxPayload = sockets.limits.maxMessageBytes < 2 ** 31 ? sockets.limits.maxMessageBytes : 0;
        proceed(true);
        if (!opened) return false;
        transport.setKeepAlive?.(true, KEEP_ALIVE_MS);
        sockets.add(opened, transport, deliver);
        return true;
      };
      return forward(instance.thread, req, res, instance.limits, done);
    }

    switcher.on('headers', (lines) => lines.push(...res.headerLines));
    return switcher.handleUpgrade(req, transport, head, (ws) => void (opened = ws));
  };
}

module.exports = { makeUpgrade };
