'use strict';
// One debugger's session with one guest's inspector, whether that debugger is on a socket or in the host.
const { ProbeService, joining, probesOf } = require('../calls/probes');
const { RUNTIME_PATTERN, View } = require('./view');

/** src/engine/inspector.cc sends none longer. */
const LONGEST_MESSAGE = 32 * 2 ** 20;
/** Commands wait outside the guest's quota, so that a full queue cannot keep it paused. The length is in UTF-16 units. */
const MAX_UNANSWERED = { count: 4096, length: 32 * 2 ** 20 };
const SERVER_ERROR = -32000;
const SnapshotOption = /* GT_SNAPSHOT_OPTIONS */ { INTERNALS: 1 << 0, NUMBERS: 1 << 1 };
/** These run the guest's code, so its CPU limits hold for them unless it is paused. */
const RUNS_CODE = new Set(['Runtime.evaluate', 'Runtime.callFunctionOn', 'Runtime.runScript']);

/** `cause` is set if the session ended first. @typedef {{ result?: any, error?: { code: number, message: string }, cause?: Error }} Reply */
/** @typedef {(reply: Reply) => void} OnReply */

/**
 * @typedef {object} Client
 * @property {(message: { method: string, params: any }) => void} event
 * @property {(cause: Error) => void} end
 * @property {(readMore: () => void) => void} whenReady Must call it in the end, even once the session is over.
 */

/** @type {(message: string) => Reply} */
const refusal = (message) => ({ error: { code: SERVER_ERROR, message } });

const ignore = () => {};

class Attachment {
  #probes;
  #client;
  #stream;
  #view = new View();
  /** @type {Map<number, { method: string, params: any, length: number, onReply: OnReply }>} */
  #pending = new Map();
  #pendingLength = 0;
  #lastId = 0;
  /** @type {Error | undefined} */
  #endedBy;

  /**
   * @param {import('../calls/connection').Connection} connection
   * @param {Client} client
   */
  constructor(connection, client) {
    this.#probes = probesOf(connection);
    this.#client = client;
    const { chunk, fail } = joining((text) => this.#receive(text), (error) => this.end(error), LONGEST_MESSAGE);
    this.#stream = this.#probes.open({ fail, chunk: (text, isLast, done) => chunk(text, isLast, () => client.whenReady(done)) });
  }

  /**
   * @param {string} method
   * @param {any} params
   * @param {OnReply} onReply Is called once, in order with the events.
   * @returns {void}
   */
  request(method, params, onReply) {
    switch (method) {
      case 'Debugger.enable':
        this.#send(method, params, onReply);
        return this.#send('Debugger.setBlackboxPatterns', { patterns: [RUNTIME_PATTERN] }, ignore);
      case 'Debugger.setBlackboxPatterns':
        return this.#send(method, Array.isArray(params.patterns) ? { ...params, patterns: [...params.patterns, RUNTIME_PATTERN] } : params, onReply);
      case 'HeapProfiler.takeHeapSnapshot':
        return this.#takeHeapSnapshot(params, onReply);
      // It ends with a snapshot too. Disabling is the one other way to stop it.
      case 'HeapProfiler.stopTrackingHeapObjects':
        return this.#takeHeapSnapshot(params, (reply) => {
          this.#send('HeapProfiler.disable', {}, ignore);
          this.#send('HeapProfiler.enable', {}, () => onReply(reply));
        });
      // V8 rounds it down, and takes 0 for a fatal error.
      case 'HeapProfiler.startSampling':
        return params.samplingInterval < 1 ? onReply(refusal('The sampling interval must be at least 1')) : this.#send(method, params, onReply);
      // The core would not know that the task was cut off, and its calls would never settle.
      case 'Runtime.terminateExecution':
        return onReply(refusal("Only its host can stop a green thread's code"));
      case 'Debugger.resume':
        return this.#send(method, {}, onReply);
      default:
        return this.#send(method, params, onReply);
    }
  }

  /**
   * Resumes the guest, unless another debugger holds it.
   * @param {Error} cause
   */
  end(cause) {
    if (this.#endedBy) return;
    this.#endedBy = cause;
    this.#probes.close(this.#stream);
    try {
      this.#probes.send(this.#stream, ProbeService.INSPECT);
    } catch {
      // The guest has exited.
    }
    const unanswered = [...this.#pending.values()];
    this.#pending.clear();
    for (const { onReply } of unanswered) onReply({ ...refusal(cause.message), cause });
    this.#client.end(cause);
  }

  /** @type {Attachment['request']} */
  #send(method, params, onReply) {
    if (this.#endedBy) return onReply({ ...refusal(this.#endedBy.message), cause: this.#endedBy });
    const id = ++this.#lastId;
    let text;
    try {
      text = JSON.stringify({ id, method, params });
      if (this.#pending.size >= MAX_UNANSWERED.count || this.#pendingLength + text.length > MAX_UNANSWERED.length) {
        throw new RangeError('Too many commands are unanswered, or they are too large');
      }
      this.#probes.send(this.#stream, ProbeService.INSPECT, text, RUNS_CODE.has(method) ? 1 : 0);
    } catch (/** @type {any} */ error) {
      return onReply(refusal(error.message));
    }
    this.#pendingLength += text.length;
    return void this.#pending.set(id, { method, params, length: text.length, onReply });
  }

  /**
   * V8's inspector would take it in a task of the guest's, against its CPU and memory limits.
   * @param {any} params
   * @param {OnReply} onReply
   */
  #takeHeapSnapshot({ reportProgress, exposeInternals, captureNumericValue }, onReply) {
    if (this.#endedBy) return onReply({ ...refusal(this.#endedBy.message), cause: this.#endedBy });
    const id = ++this.#lastId;
    let stream = 0;
    /** @type {OnReply} */
    const finish = (reply) => {
      this.#probes.close(stream);
      this.#pending.delete(id);
      onReply(reply);
    };
    /** @type {import('../calls/probes').Reader['chunk']} */
    const chunk = (text, isLast, done) => {
      this.#client.whenReady(done);
      // DevTools takes no chunk before this.
      if (reportProgress) this.#client.event({ method: 'HeapProfiler.reportHeapSnapshotProgress', params: { done: 1, total: 1, finished: true } });
      reportProgress = false;
      this.#client.event({ method: 'HeapProfiler.addHeapSnapshotChunk', params: { chunk: text } });
      if (isLast && !this.#endedBy) finish({ result: {} });
    };
    this.#pending.set(id, { method: '', params: {}, length: 0, onReply: finish });
    try {
      stream = this.#probes.open({ chunk, fail: (error) => this.#pending.has(id) && finish(refusal(error.message)) });
      const options = (exposeInternals ? SnapshotOption.INTERNALS : 0) | (captureNumericValue ? SnapshotOption.NUMBERS : 0);
      return this.#probes.send(stream, ProbeService.HEAP_SNAPSHOT, '', options);
    } catch (/** @type {any} */ error) {
      return finish(refusal(error.message));
    }
  }

  /** @param {string} text From a helper process, it may be anything. */
  #receive(text) {
    /** @type {() => void} */
    let deliver;
    try {
      deliver = this.#read(JSON.parse(text));
    } catch {
      deliver = () => this.end(new Error('The green thread sent what no inspector would'));
    }
    deliver();
  }

  /**
   * @param {any} message
   * @returns {() => void} Tells the client, whose own errors are no fault of the guest's.
   */
  #read({ id, method, params, result, error }) {
    if (typeof method === 'string') return this.#view.editEvent(method, params) ? () => this.#client.event({ method, params }) : ignore;
    // Nothing tells which command it was, and that one would wait for ever.
    if (error && !id) return () => this.end(new Error('V8 could not read a command. It may be nested too deeply'));
    const command = this.#pending.get(id);
    if (!command) return ignore;
    if (!error) this.#view.editResult(command.method, command.params, result);
    this.#pending.delete(id);
    this.#pendingLength -= command.length;
    return () => command.onReply(error ? { error } : { result });
  }
}

module.exports = { Attachment };
