'use strict';
// Answers a guest's questions about modules, from its options. The guest's
// runtime keeps the answers, so nothing here grows with what it asks.
const { definePackageSources } = require('../native/guest-sources');
const { isAbsolute } = require('node:path');
const { coded, invalidType, invalidValue } = require('../../rpc/errors');
const { HostService, Limit } = require('../../rpc/protocol');
const { packThrown } = require('../../rpc/thrown');
const { codeToSend } = require('./code-units');
const { andThen, readLoaded, readResolved } = require('./load-result');
const { CONDITIONS, MAIN_FILE, builtinUrl, fileServers, identityOf, pathToReference, toUrl, urlOfPath } = require('./module-urls');
const { isSource } = require('./source-text');
const { optional, optionsObject } = require('../validation/validate');

const MAX_BATCH_CHARACTERS = 4 * 2 ** 20;
/** How long one batch may keep the event loop waiting. */
const MAX_BATCH_MS = 2;
/** In place of an answer: the guest is to ask again. */
const NOT_YET = Symbol('not yet');
const NO_BUILTINS = "Node's modules need the option nodeCompat: true";

/** An import's `type` attribute, or that it is a require(). @typedef {import('../../guest/modules/fetch').ImportType} ImportType */

/** @type {(type: ImportType) => Record<string, string>} */
const attributesOf = (type) => (type && type !== 'require' ? { type } : /** @type {{}} */ ({}));

/** @param {string} name A script's may be anything. */
const urlOfImporter = (name) => (isAbsolute(name) ? urlOfPath(name) : URL.canParse(name) ? name : urlOfPath(`/${name}`));

/**
 * Serves a batch, in which each question fails on its own. What is left over, the guest asks again.
 * @param {(...args: any[]) => unknown} answer
 * @returns {import('../../rpc/peer').Service}
 */
function batched(answer) {
  const fail = (/** @type {unknown} */ error) => [false, packThrown(error)];
  const one = (/** @type {unknown} */ args) => {
    try {
      if (!Array.isArray(args) || !args.slice(0, 3).every((arg) => typeof arg === 'string' && arg.length <= Limit.URL_LENGTH)) {
        throw invalidValue('specifier', `at most ${Limit.URL_LENGTH} characters long`, 'a longer one');
      }
      const result = andThen(answer(args[0], args[1], args[2]), (value) => (value === NOT_YET ? undefined : [true, value]));
      return result instanceof Promise ? result.catch(fail) : result;
    } catch (error) {
      return fail(error);
    }
  };
  return {
    givesData: true,
    run(/** @type {unknown[]} */ questions) {
      /** @type {any[]} */
      const answers = [];
      const end = process.uptime() + MAX_BATCH_MS / 1000;
      for (let size = 0; answers.length < Math.min(questions.length, Limit.MODULE_BATCH); ) {
        const next = /** @type {any} */ (one(questions[answers.length]));
        if (!next) break;
        answers.push(next);
        // A guest may name one large file many times.
        size += next[1]?.source?.length ?? 0;
        if (size >= MAX_BATCH_CHARACTERS || process.uptime() > end) break;
      }
      return answers.some((each) => each instanceof Promise) ? Promise.all(answers) : answers;
    },
  };
}

class ModuleHost {
  #resolveHook;
  #loadHook;
  /** By identity. @type {Map<string, { url: string, result: unknown }>} */
  #given = new Map();
  #sourceMaps;
  /** @type {import('./load-result').Format} */
  #mainFormat;
  #nodeCompat;
  /** The latest, since a module's imports come in a row. */
  #importer = { name: '', url: 'file:///' };
  /** @type {import('./typescript').TypeStripper | undefined} */
  #stripper;

  /**
   * @param {Record<string | symbol, any>} options
   * @param {import('./source-maps').SourceMaps} sourceMaps
   */
  constructor(options, sourceMaps) {
    this.#resolveHook = optional('options.resolve', options.resolve, 'function');
    this.#loadHook = optional('options.load', options.load, 'function');
    for (const [key, value] of Object.entries(optionsObject('options.modules', options.modules))) {
      if (typeof value !== 'string' && (typeof value !== 'object' || value === null)) {
        throw invalidType(`options.modules['${key}']`, 'a string, or an object with "source"', value);
      }
      this.#give(toUrl('options.modules key', key), isSource(value) ? { source: value } : value);
    }
    /** @type {import('./module-urls').MainFile | undefined} */
    const mainFile = options[MAIN_FILE];
    const server = fileServers.get(this.#loadHook) ?? fileServers.get(this.#resolveHook);
    this.#mainFormat = mainFile?.format ?? (options.type === 'module-typescript' ? options.type : 'module');
    this.#nodeCompat = optional('options.nodeCompat', options.nodeCompat, 'boolean') ?? Boolean(mainFile ?? server);
    if (this.#nodeCompat) definePackageSources();
    this.#sourceMaps = sourceMaps;
    if (mainFile ?? server) sourceMaps.readMap = (url, maxBytes) => mainFile?.readMap(url, maxBytes) ?? server?.readMap(url, maxBytes);
  }

  /** @returns {import('../../rpc/peer').Service[]} */
  services() {
    const services = [];
    services[HostService.RESOLVE] = batched((specifier, importer, type) => this.#resolve(specifier, importer, type));
    services[HostService.LOAD] = batched((url, type) => this.#load(url, type));
    services[HostService.FILE] = { givesData: true, run: (/** @type {unknown} */ path, /** @type {any} */ wanted) => this.#findFile(path, wanted) };
    return services;
  }

  /**
   * What a guest starts with. It asks for a main source that is not plainly an ES module, as for an import.
   * @param {string} filename
   * @param {string} source
   */
  start(filename, source) {
    const format = this.#mainFormat;
    this.#sourceMaps.add(filename, source);
    if (format !== 'module') this.#give(filename, { source, format });
    return { source: format === 'module' || format === 'detect' ? source : '', format, nodeCompat: this.#nodeCompat };
  }

  /** The guest has exited. */
  end() {
    this.#stripper?.end();
  }

  /**
   * @param {string} url
   * @param {unknown} result
   */
  #give(url, result) {
    this.#given.set(identityOf(url), { url, result });
  }

  /** @param {ImportType} type */
  #contextOf(type) {
    const conditions = CONDITIONS[this.#nodeCompat ? 'node' : 'web'][type === 'require' ? type : 'import'];
    return { attributes: attributesOf(type), conditions, ...(this.#mainFormat.endsWith('-typescript') && { typescript: true }) };
  }

  /**
   * @param {string} specifier
   * @param {string} importer
   * @param {ImportType} type
   */
  #resolve(specifier, importer, type) {
    if (importer !== this.#importer.name) this.#importer = { name: importer, url: urlOfImporter(importer) };
    const referrer = this.#importer.url;
    /** @param {string} [why] */
    const notFound = (why) => coded('ERR_MODULE_NOT_FOUND', `Cannot find module '${specifier}' imported from ${referrer}${why ? `: ${why}` : ''}`);
    const hasPrefix = specifier.startsWith('node:');
    const isUrl = specifier.includes(':') && URL.canParse(specifier);
    const reference = type === 'require' && !isUrl ? pathToReference(specifier) : specifier;
    if (isUrl ? !hasPrefix : /^\.{0,2}\//.test(reference)) {
      const url = URL.parse(reference, referrer);
      if (!url) throw notFound();
      return url.href;
    }
    const context = { referrer, ...this.#contextOf(type), ...(type === 'require' && { kind: type }) };
    const hook = this.#resolveHook;
    return andThen(hook?.(specifier, context), (result) => {
      const url = readResolved(result);
      if (url !== undefined) return url;
      if (hasPrefix || require('node:module').isBuiltin(specifier)) return builtinUrl(specifier);
      throw notFound(fileServers.get(hook)?.explain(undefined, {}));
    });
  }

  /**
   * @param {string} url
   * @param {ImportType} type
   */
  #read(url, type) {
    const given = this.#given.get(identityOf(url));
    if (given) return readLoaded(`options.modules['${given.url}']`, given.url, given.result, type);
    const hook = this.#loadHook;
    return andThen(hook?.(url, this.#contextOf(type)), (result) => readLoaded('load()', url, result, type));
  }

  /**
   * @param {string} url
   * @param {ImportType} type
   * @returns {unknown} A Loaded of lib/guest/modules/fetch.js, or else the reason that there is none, if one is known.
   */
  #load(url, type) {
    const isData = type === 'text' || type === 'bytes';
    return andThen((!isData && this.#stripper?.unfinished(url)) || this.#read(url, type), (loaded) => {
      if (!loaded && url.startsWith('node:') && !isData) {
        if (this.#nodeCompat) return { url, source: '', format: 'builtin' };
        throw coded('ERR_UNSUPPORTED_ESM_URL_SCHEME', `Cannot import '${url}': ${NO_BUILTINS}`);
      }
      if (!loaded) return fileServers.get(this.#loadHook)?.explain(url, this.#contextOf(type));
      if (!loaded.format.endsWith('-typescript')) return this.#forGuest(loaded);
      this.#stripper ??= new (require('./typescript').TypeStripper)();
      return andThen(this.#stripper.strip(url, loaded), (source) =>
        source === undefined ? NOT_YET : this.#forGuest({ ...loaded, source, format: loaded.format.replace('-typescript', '') }));
    });
  }

  /** @param {Required<import('./load-result').LoadResult>} loaded */
  #forGuest(loaded) {
    const { url, source, format } = loaded;
    if (format !== 'module' && format !== 'commonjs' && format !== 'detect') return loaded;
    this.#sourceMaps.add(url, source);
    const outline = format === 'module' ? undefined : require('./packages/commonjs').outline(source);
    return { ...loaded, source: codeToSend(source), outline };
  }

  /**
   * @param {unknown} path
   * @param {import('./guest-files').Wanted} wanted
   */
  #findFile(path, wanted) {
    // Not by the resolve hook: a `load` that wraps packages()'s may be there to show less.
    const server = fileServers.get(this.#loadHook);
    /** @type {import('./guest-files').Files} */
    const files = {
      given: this.#given,
      read: (url) => this.#read(url, 'bytes'),
      describe: server && ((url) => server.describe(url, wanted, this.#contextOf('bytes'))),
    };
    return require('./guest-files').findFile(files, path, wanted);
  }
}

module.exports = { ModuleHost };
