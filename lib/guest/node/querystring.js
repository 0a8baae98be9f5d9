'use strict';
const { loadBuiltin } = require('./index');
const { coded } = require('./support/errors');

/** @param {any} value */
const textOf = (value) => (['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value) ? `${value}` : '');

/** @type {Functions} */
const querystring = {
  unescapeBuffer(text, decodeSpaces) {
    const bytes = (decodeSpaces ? text.replaceAll('+', ' ') : text).replace(/%([\da-f]{2})/gi, (/** @type {string} */ _, /** @type {string} */ hex) =>
      String.fromCharCode(parseInt(hex, 16)));
    return loadBuiltin('buffer').Buffer.from(bytes, 'latin1');
  },
  unescape(text, decodeSpaces) {
    try {
      return decodeURIComponent(text);
    } catch {
      return querystring.unescapeBuffer(text, decodeSpaces).toString();
    }
  },
  escape(value) {
    const text = String(value);
    if (!text.isWellFormed()) throw coded('ERR_INVALID_URI', 'URI malformed', URIError);
    return encodeURIComponent(text);
  },
  stringify(object, sep, eq, options) {
    const encode = typeof options?.encodeURIComponent === 'function' ? options.encodeURIComponent : querystring.escape;
    const entries = typeof object === 'object' && object !== null ? Object.entries(object) : [];
    const pairs = entries.flatMap(([key, value]) => Array.from(Array.isArray(value) ? value : [value], (each) => `${encode(key)}${eq || '='}${encode(textOf(each))}`));
    return pairs.join(sep || '&');
  },
  parse(text, sep, eq, options) {
    const found = Object.create(null);
    if (typeof text !== 'string') return found;
    const custom = typeof options?.decodeURIComponent === 'function' ? options.decodeURIComponent : undefined;
    /** @param {string} part */
    const decode = (part) => {
      try {
        if (custom) return part && custom(part.replaceAll('+', '%20'));
        return /%[\da-f]{2}/i.test(part) ? querystring.unescape(part.replaceAll('+', ' ')) : part.replaceAll('+', ' ');
      } catch {
        return querystring.unescapeBuffer(part, true).toString();
      }
    };
    const limit = typeof options?.maxKeys === 'number' ? options.maxKeys : 1000;
    const equals = `${eq || '='}`;
    for (const pair of text.split(`${sep || '&'}`, limit > 0 && limit < Infinity ? limit : undefined)) {
      if (!pair) continue;
      const at = pair.indexOf(equals);
      const key = decode(at < 0 ? pair : pair.slice(0, at));
      const value = at < 0 ? '' : decode(pair.slice(at + equals.length));
      if (Array.isArray(found[key])) found[key].push(value);
      else found[key] = key in found ? [found[key], value] : value;
    }
    return found;
  },
};

module.exports = Object.assign(querystring, { encode: querystring.stringify, decode: querystring.parse });
