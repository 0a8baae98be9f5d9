'use strict';
// Reads a stream by lines. A guest has no terminal, so there is no editing.
const EventEmitter = require('../events');
const { loadBuiltin } = require('../index');
const { StringDecoder } = require('../string_decoder');
const { constructible } = require('../support/constructible');
const { checkSignal, coded } = require('../support/errors');
const { defineLazy } = require('../support/lazy');
const { unsupported } = require('../support/refusals');
const { addTick } = require('../support/runtime');

class Interface extends EventEmitter {
  terminal = false;
  closed = false;
  paused = false;
  #decoder = Reflect.construct(StringDecoder, []);
  #partial = '';
  #endedWithReturn = false;
  #prompt;
  /** Takes the next line. @type {Function | undefined} */
  #answer;
  /** @type {any} */
  #lines;

  /** @type {AnyFunction} */
  #listen(input, signal) {
    /** @type {Functions} */
    const listeners = {
      data: (chunk) => this.#take(chunk),
      end: () => {
        if (this.#partial) this.emit('line', this.#partial);
        this.close();
      },
      error: (error) => this.emit('error', error),
    };
    for (const [type, listener] of Object.entries(listeners)) {
      input.on(type, listener);
      this.once('close', () => input.removeListener(type, listener));
    }
    if (signal?.aborted) addTick(() => this.close(), []);
    else signal?.addEventListener('abort', () => this.close(), { once: true });
    input.resume();
  }

  /**
   * @param {any} first The input, or options.
   * @param {any} [second]
   */
  constructor(first, second) {
    super();
    const { input, output, prompt = '> ', signal } = first?.input ? first : { input: first, output: second };
    this.input = input;
    this.output = output;
    this.#prompt = prompt;
    this.#listen(input, checkSignal(signal));
  }

  /** @param {unknown} chunk */
  #take(chunk) {
    const text = this.#decoder.write(chunk);
    if (!text) return;
    const lines = text.slice(this.#endedWithReturn && text[0] === '\n' ? 1 : 0).split(/\r\n|[\n\r\u2028\u2029]/);
    this.#endedWithReturn = text.endsWith('\r');
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop();
    for (const line of lines) {
      const answer = this.#answer;
      this.#answer = undefined;
      if (answer) answer(line);
      else this.emit('line', line);
    }
  }

  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  getPrompt() {
    return this.#prompt;
  }

  prompt() {
    this.resume().output?.write(this.#prompt);
  }

  /** @type {AnyFunction} */
  question(query, options, callback = options) {
    if (this.closed) throw coded('ERR_USE_AFTER_CLOSE', 'readline was closed');
    if (options?.signal?.aborted) return;
    options?.signal?.addEventListener('abort', () => this.#answer === callback && (this.#answer = undefined), { once: true });
    this.#answer = callback;
    this.resume().output?.write(query);
  }

  /** @param {unknown} chunk */
  write(chunk) {
    this.resume().#take(chunk);
  }

  pause() {
    if (this.paused) return this;
    this.input.pause();
    this.paused = true;
    this.emit('pause');
    return this;
  }

  resume() {
    if (!this.paused || this.closed) return this;
    this.input.resume();
    this.paused = false;
    this.emit('resume');
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause().closed = true;
    this.emit('close');
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.asyncIterator]() {
    // Listens at once, so that no line is missed.
    const events = (this.#lines ??= EventEmitter.on(this, 'line', { close: ['close'], highWaterMark: 1024 }));
    return (async function* lines() {
      for await (const [line] of events) yield line;
    })();
  }
}

/** @type {(stream: any, codes: string, callback: unknown) => boolean} */
function send(stream, codes, callback) {
  if (stream != null && codes) return stream.write(codes, callback);
  if (typeof callback === 'function') addTick(callback, [null]);
  return true;
}

/** @type {(count: number, forward: string, back: string) => string} */
const move = (count, forward, back) => (count ? `\x1b[${Math.abs(count)}${count > 0 ? forward : back}` : '');

/** @type {Functions} */
const functions = {
  createInterface: (first, second) => new Interface(first, second),
  clearLine: (stream, side, callback) => send(stream, `\x1b[${side < 0 ? 1 : side > 0 ? 0 : 2}K`, callback),
  clearScreenDown: (stream, callback) => send(stream, '\x1b[0J', callback),
  cursorTo: (stream, x, y, callback) =>
    (typeof y === 'number' ? send(stream, `\x1b[${y + 1};${x + 1}H`, callback) : send(stream, `\x1b[${x + 1}G`, callback ?? y)),
  moveCursor: (stream, right, down, callback) => send(stream, move(right, 'C', 'D') + move(down, 'B', 'A'), callback),
  ...unsupported('readline', 'emitKeypressEvents'),
};

module.exports = defineLazy({ Interface, ...constructible(functions) }, { promises: () => loadBuiltin('readline/promises') });
