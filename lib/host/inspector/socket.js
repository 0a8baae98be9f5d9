'use strict';
// Joins a debugger's WebSocket to a guest.
const { Attachment } = require('./attachment');

/** With this much unsent, further messages, the guest's and the debugger's, wait where they are. */
const MAX_BUFFERED = 1024 * 1024;
const INVALID_REQUEST = -32600;
const GOING_AWAY = 1001;

/** @param {string} text */
function readCommand(text) {
  try {
    const command = JSON.parse(text);
    return Number.isInteger(command.id) && typeof command.method === 'string' ? command : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {import('ws').WebSocket} socket
 * @param {import('../calls/connection').Connection} connection
 */
function serveSocket(socket, connection) {
  /** @type {(() => void)[]} */
  const waiting = [];
  const readOn = () => waiting.splice(0).forEach((readMore) => readMore());
  /** @param {() => void} readMore */
  const whenReady = (readMore) => (socket.bufferedAmount < MAX_BUFFERED ? readMore() : waiting.push(readMore));
  /** @param {object} message */
  const send = (message) => socket.send(JSON.stringify(message), () => socket.bufferedAmount < MAX_BUFFERED && readOn());
  const end = (/** @type {Error} */ cause) => {
    readOn();
    socket.close(GOING_AWAY, /** @type {any} */ (cause).code);
  };
  // 'close' follows.
  socket.on('error', () => {});

  /** @type {Attachment} */
  let attachment;
  try {
    attachment = new Attachment(connection, { event: send, end, whenReady });
  } catch (/** @type {any} */ error) {
    return end(error);
  }
  socket.on('close', () => attachment.end(new Error('The debugger has gone')));
  socket.on('message', (data) => {
    // Refusals are made here, and would pile up for a debugger that does not read them.
    if (socket.bufferedAmount >= MAX_BUFFERED && !socket.isPaused) {
      socket.pause();
      whenReady(() => socket.resume());
    }
    const command = readCommand(String(data));
    if (!command) return send({ error: { code: INVALID_REQUEST, message: 'A message must be a JSON object with an integer "id" and a string "method"' } });
    return attachment.request(command.method, command.params ?? {}, ({ result, error }) => send({ id: command.id, result, error }));
  });
  return undefined;
}

module.exports = { serveSocket };
