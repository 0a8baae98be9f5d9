'use strict';
// What one debugger is shown of a guest: its own code, as it was written. V8 also reports the runtime's files,
// and the lines that the runtime puts around CommonJS and the bodies of evaluate().

const RUNTIME_URL = 'green-threads:';
/** Has V8 step through the runtime's files without stopping. */
const RUNTIME_PATTERN = `^${RUNTIME_URL}`;

/** @param {any} trace A Runtime.StackTrace, or undefined. */
function dropRuntimeFrames(trace) {
  for (; trace; trace = trace.parent) trace.callFrames = trace.callFrames.filter((/** @type {any} */ frame) => !frame.url.startsWith(RUNTIME_URL));
}

/**
 * @param {string} mapURL
 * @param {{ url: string, hasSourceURL?: boolean }} script With `hasSourceURL`, the guest chose its `url` too.
 */
function isSafeToFetch(mapURL, { url, hasSourceURL }) {
  if (mapURL.startsWith('data:')) return true;
  try {
    const base = new URL(url, 'file:///');
    const map = new URL(mapURL, base);
    // On Windows, a path that starts with two slashes names a server.
    if (map.protocol === 'file:') return !map.host && !/^[/\\]{2}/.test(decodeURIComponent(map.pathname));
    return !hasSourceURL && map.protocol === base.protocol && map.host === base.host;
  } catch {
    return false;
  }
}

/**
 * A debugger fetches a source map at once. So a guest with no network could send anything anywhere in the URL of one.
 * @param {any} params Of any event.
 */
function dropRemoteMaps(params) {
  if (params.sourceMapURL && !isSafeToFetch(params.sourceMapURL, params)) params.sourceMapURL = '';
  // Those of WebAssembly: one object, or in later versions of V8 a list.
  for (const symbols of [params.debugSymbols ?? []].flat()) {
    if (symbols.externalURL && !isSafeToFetch(symbols.externalURL, params)) delete params.debugSymbols;
  }
}

class View {
  /** @type {Set<string>} */
  #runtimeScripts = new Set();
  /** @type {Set<string>} */
  #wrappedScripts = new Set();

  /**
   * Edits an event.
   * @param {string} method
   * @param {any} params
   * @returns {boolean} Whether it is to be shown.
   */
  editEvent(method, params) {
    dropRuntimeFrames(params.stackTrace);
    dropRuntimeFrames(params.asyncStackTrace);
    dropRemoteMaps(params);
    if (method === 'Debugger.paused') this.#editPause(params);
    return method !== 'Debugger.scriptParsed' || this.#editScript(params);
  }

  /**
   * @param {string} method
   * @param {any} params Of the command.
   * @param {any} result
   */
  editResult(method, params, result) {
    dropRuntimeFrames(result.exceptionDetails?.stackTrace);
    if (method !== 'Debugger.getScriptSource' || !this.#wrappedScripts.has(params.scriptId)) return;
    const source = result.scriptSource;
    result.scriptSource = source.slice(source.indexOf('\n') + 1, source.lastIndexOf('\n'));
  }

  /** @param {any} script */
  #editScript(script) {
    // Node's own scripts are left in the snapshot that every isolate starts from.
    if (!script.executionContextId) return false;
    if (script.url.startsWith(RUNTIME_URL)) {
      this.#runtimeScripts.add(script.scriptId);
      return false;
    }
    // A wrapper starts on line -1, so that all other lines have the numbers that they have in the file.
    if (script.startLine === -1) {
      this.#wrappedScripts.add(script.scriptId);
      Object.assign(script, { startLine: 0, endLine: script.endLine - 1, hash: '' });
    }
    return true;
  }

  /** @param {{ callFrames: { location: { scriptId: string, lineNumber: number } }[] }} pause */
  #editPause(pause) {
    const own = pause.callFrames.filter(({ location }) => !this.#runtimeScripts.has(location.scriptId));
    for (const { location } of own) if (location.lineNumber < 0) Object.assign(location, { lineNumber: 0, columnNumber: 0 });
    if (own.length) pause.callFrames = own;
  }
}

module.exports = { RUNTIME_PATTERN, View };
