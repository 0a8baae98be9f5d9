'use strict';
// Turns the arguments of evaluate() into a call of one of the guest's services.
const { readOffsets } = require('./options');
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
  const { lineOffset, columnOffset } = readOffsets(given);
  sourceMaps.add(filename, source);
  if (given.bindings === undefined) return [GuestService.EVALUATE, [source, filename, lineOffset, columnOffset]];

  const bindings = optionsObject('options.bindings', given.bindings);
  const names = Object.keys(bindings);
  const unfit = names.find((name) => !IDENTIFIER.test(name) || RESERVED.has(name));
  if (unfit !== undefined) throw invalidValue('options.bindings', 'an object whose keys can name parameters', unfit);
  // The guest leaves one line out of its count. V8 moves the columns of the first line only, so with an offset the source starts on that.
  const head = `(async function (${names.join(', ')}) {${columnOffset ? '' : '\n'}`;
  const origin = columnOffset ? [filename, lineOffset + 1, columnOffset - head.length] : [filename, lineOffset, 0];
  const text = `${head}${source.startsWith('#!') ? `//${source.slice(2)}` : source}\n})`;
  return [GuestService.RUN_BODY, [text, origin, ...names.map((name) => bindings[name])]];
}

module.exports = { evaluation };
