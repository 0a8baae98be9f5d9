'use strict';
// Answers a guest's questions about modules, from its options. The guest's
// runtime keeps the answers, so nothing here grows with what it asks.
const { isAbsolute } = require('node:path');
const { pathToFileURL } = require('node:url');
const { isThenable } = require('../../rpc/peer');
const { coded, invalidType, invalidValue } = require('../../rpc/errors');
const { HostService, Limit } = require('../../rpc/protocol');
const { packThrown } = require('../../rpc/thrown');
const { isSource, sourceText } = require('./source-text');
const { optional, optionsObject } = require('../validation/validate');

const MAX_BATCH_CHARACTERS = 4 * 2 ** 20;

/**
 * @param {string} name
 * @param {string} text An absolute URL or path.
 */
function toUrl(name, text) {
  if (isAbsolute(text)) return pathToFileURL(text).href;
  if (URL.canParse(text)) return new URL(text).href;
  throw invalidValue(name, 'an absolute URL or path', text);
}

/**
 * Stays synchronous unless the hook does not, so that callSync() can load modules.
 * @param {any} result
 * @param {(value: any) => unknown} next
 */
const andThen = (result, next) => (isThenable(result) ? Promise.resolve(result).then(next) : next(result));

/** @type {(hook: string, wanted: string) => Error} */
const badResult = (hook, wanted) => coded('ERR_INVALID_RETURN_VALUE', `${hook} must give ${wanted}, or undefined`, TypeError);
/** @type {(hook: string, property: string, wanted: string) => Error} */
const badProperty = (hook, property, wanted) =>
  coded('ERR_INVALID_RETURN_PROPERTY_VALUE', `The "${property}" from ${hook} must be ${wanted}`, TypeError);

/**
 * @param {string} hook
 * @param {unknown} value
 */
function readUrl(hook, value) {
  const url = value instanceof URL ? value.href : value;
  if (typeof url !== 'string' || !(isAbsolute(url) || URL.canParse(url))) throw badProperty(hook, 'url', 'an absolute URL');
  return toUrl('url', url);
}

/**
 * @param {string} hook
 * @param {string} asked
 * @param {any} result
 * @returns {import('../../guest/modules/graph').Loaded | undefined}
 */
function readLoaded(hook, asked, result) {
  if (result === undefined) return undefined;
  if (typeof result !== 'object' || result === null) throw badResult(hook, 'an object with "source"');
  const { source, format = 'module' } = result;
  if (!['module', 'json', 'commonjs'].includes(format)) throw badProperty(hook, 'format', "'module', 'json' or 'commonjs'");
  if (!isSource(source)) throw badProperty(hook, 'source', 'a string or bytes');
  const url = result.url === undefined ? asked : readUrl(hook, result.url);
  const text = sourceText(source, url);
  return { url, source: text, format, outline: format === 'commonjs' ? require('./packages/commonjs').outline(text) : undefined };
}

/**
 * What require() takes is a path, in which these have no special meaning.
 * @param {string} specifier
 */
const pathToReference = (specifier) => (/^\.{1,2}$/.test(specifier) ? `${specifier}/` : specifier.replace(/[%#?]/g, encodeURIComponent));

/**
 * Serves a batch, in which each question fails on its own.
 * @param {(...args: string[]) => unknown} answer
 * @returns {import('../../rpc/peer').Service}
 */
function batched(answer) {
  const fail = (/** @type {unknown} */ error) => [false, packThrown(error)];
  const one = (/** @type {unknown} */ args) => {
    try {
      if (!Array.isArray(args) || !args.slice(0, 3).every((arg) => typeof arg === 'string' && arg.length <= Limit.URL_LENGTH)) {
        throw invalidValue('specifier', `at most ${Limit.URL_LENGTH} characters long`, 'a longer one');
      }
      const result = andThen(answer(args[0], args[1], args[2]), (value) => [true, value]);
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
      // A guest may name one large file many times. What is left over, it asks again.
      for (let size = 0; answers.length < Math.min(questions.length, Limit.MODULE_BATCH) && size < MAX_BATCH_CHARACTERS; ) {
        answers.push(one(questions[answers.length]));
        size += answers.at(-1)[1]?.source?.length ?? 0;
      }
      return answers.some((each) => each instanceof Promise) ? Promise.all(answers) : answers;
    },
  };
}

/**
 * @param {Record<string, any>} options
 * @param {import('./source-maps').SourceMaps} sourceMaps
 * @returns {import('../../rpc/peer').Service[]}
 */
function moduleServices(options, sourceMaps) {
  const resolveHook = optional('options.resolve', options.resolve, 'function');
  const loadHook = optional('options.load', options.load, 'function');
  /** @type {Map<string, unknown>} */
  const given = new Map();
  for (const [key, value] of Object.entries(optionsObject('options.modules', options.modules))) {
    if (typeof value !== 'string' && (typeof value !== 'object' || value === null)) {
      throw invalidType(`options.modules['${key}']`, 'a string, or an object with "source"', value);
    }
    given.set(toUrl('options.modules key', key), isSource(value) ? { source: value } : value);
  }
  const attributesOf = (/** @type {string} */ type) => (type === 'json' ? { type } : {});

  /** `type` is 'json', 'require' or empty. @type {(specifier: string, importer: string, type: string) => unknown} */
  function resolve(specifier, importer, type) {
    // A script's filename may be anything.
    const referrer = URL.canParse(importer) ? importer : pathToFileURL(isAbsolute(importer) ? importer : `/${importer}`).href;
    const notFound = () => coded('ERR_MODULE_NOT_FOUND', `Cannot find module '${specifier}' imported from ${referrer}`);
    const reference = type === 'require' && !URL.canParse(specifier) ? pathToReference(specifier) : specifier;
    if (/^\.{0,2}\//.test(reference) || URL.canParse(reference)) {
      if (!URL.canParse(reference, referrer)) throw notFound();
      return new URL(reference, referrer).href;
    }
    const context = { referrer, attributes: attributesOf(type), ...(type === 'require' && { kind: type }) };
    return andThen(resolveHook?.(specifier, context), (result) => {
      if (result === undefined) throw notFound();
      if (typeof result !== 'object' || result === null) throw badResult('resolve()', 'an object with "url"');
      return readUrl('resolve()', result.url);
    });
  }

  /** @type {(url: string, type: string) => unknown} */
  function load(url, type) {
    if (url.startsWith('node:')) {
      throw coded('ERR_UNSUPPORTED_ESM_URL_SCHEME', `A green thread has no Node.js modules, so it cannot import '${url}'`);
    }
    if (given.has(url)) return readLoaded(`options.modules['${url}']`, url, given.get(url));
    return andThen(loadHook?.(url, { attributes: attributesOf(type) }), (result) => readLoaded('load()', url, result));
  }

  const services = [];
  services[HostService.RESOLVE] = batched(resolve);
  services[HostService.LOAD] = batched((url, type) =>
    andThen(load(url, type), (loaded) => {
      if (loaded) sourceMaps.add(url, loaded.source);
      return loaded;
    }),
  );
  return services;
}

module.exports = { moduleServices, toUrl };
