'use strict';
// Turns the arguments of evaluate() into a call of one of the guest's services.
const { invalidValue } = require('../../rpc/errors');
const { GuestService } = require('../../rpc/protocol');
const { optional, optionsObject } = require('../validation/validate');

const IDENTIFIER = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u;
/** What no parameter of an async function may be called. */
const RESERVED = new Set(`await break case catch class const continue debugger default delete do else enum export extends false finally for
  function if import in instanceof new null return super switch this throw true try typeof var void while with`.split(/\s+/));

/**
 * @param {string} source
 * @param {unknown} options
 * @param {import('../services/source-maps').SourceMaps} sourceMaps
 * @returns {[service: number, args: unknown[]]}
 */
function evaluation(source, options, sourceMaps) {
  const given = optionsObject('options', options);
  const filename = optional('options.filename', given.filename, 'string') ?? 'green-thread-eval.js';
  sourceMaps.add(filename, source);
  if (given.bindings === undefined) return [GuestService.EVALUATE, [source, filename]];

  const bindings = optionsObject('options.bindings', given.bindings);
  const names = Object.keys(bindings);
  const unfit = names.find((name) => !IDENTIFIER.test(name) || RESERVED.has(name));
  if (unfit !== undefined) throw invalidValue('options.bindings', 'an object whose keys can name parameters', unfit);
  // The head has a line to itself, which the guest leaves out of its count.
  const text = `(async function (${names.join(', ')}) {\n${source.startsWith('#!') ? `//${source.slice(2)}` : source}\n})`;
  return [GuestService.RUN_BODY, [text, filename, ...names.map((name) => bindings[name])]];
}

module.exports = { evaluation };
