'use strict';

// The encodings other than UTF-8, decoded by the ICU that Node carries.

const { coded } = require('../../rpc/errors');
const { errorClasses, keys, originals } = require('../../rpc/intrinsics');
const { Uint8Array, bufferOf, concatBytes, copyBytes, sizeOf, subarray } = require('../../rpc/safe/bytes');
const { find, includes } = require('../../rpc/safe/lists');
const { exec, hasText, lowerCase } = require('../../rpc/safe/text');
const services = require('./services');

const { RangeError } = errorClasses;
const { Uint16Array } = originals;

const ESCAPE = 0x1b;
const SLICE_BYTES = 64 * 1024;

/**
 * The labels that the Encoding standard gives an ISO 8859 part.
 * @param {number} part
 * @param {number} [year]
 */
function iso8859(part, year) {
  const usual = `iso-8859-${part} iso8859-${part} iso8859${part}`;
  return year ? `${usual} iso_8859-${part} iso_8859-${part}:${year}` : usual;
}

/** @param {number} page */
function codePage(page) {
  return `cp${page} x-cp${page}`;
}

/** @type {Record<string, string>} Each name is a label too. */
const LABELS = {
  'utf-8': 'utf8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8',
  'utf-16le': 'utf-16 csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff',
  'utf-16be': 'unicodefffe',
  ibm866: '866 cp866 csibm866',
  'iso-8859-2': `${iso8859(2, 1987)} csisolatin2 iso-ir-101 l2 latin2`,
  'iso-8859-3': `${iso8859(3, 1988)} csisolatin3 iso-ir-109 l3 latin3`,
  'iso-8859-4': `${iso8859(4, 1988)} csisolatin4 iso-ir-110 l4 latin4`,
  'iso-8859-5': `${iso8859(5, 1988)} csisolatincyrillic cyrillic iso-ir-144`,
  'iso-8859-6': `${iso8859(6, 1987)} arabic asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 iso-8859-6-e iso-8859-6-i iso-ir-127`,
  'iso-8859-7': `${iso8859(7, 1987)} csisolatingreek ecma-118 elot_928 greek greek8 iso-ir-126 sun_eu_greek`,
  'iso-8859-8': `${iso8859(8, 1988)} csiso88598e csisolatinhebrew hebrew iso-8859-8-e iso-ir-138 visual`,
  'iso-8859-8-i': 'csiso88598i logical',
  'iso-8859-10': `${iso8859(10)} csisolatin6 iso-ir-157 l6 latin6`,
  'iso-8859-13': iso8859(13),
  'iso-8859-14': iso8859(14),
  'iso-8859-15': `${iso8859(15)} csisolatin9 iso_8859-15 l9`,
  'koi8-r': 'cskoi8r koi koi8 koi8_r',
  'koi8-u': 'koi8-ru',
  macintosh: 'csmacintosh mac x-mac-roman',
  'windows-874': `${iso8859(11)} dos-874 tis-620`,
  'windows-1250': codePage(1250),
  'windows-1251': codePage(1251),
  'windows-1252': `${codePage(1252)} ${iso8859(1, 1987)} ansi_x3.4-1968 ascii cp819 csisolatin1 ibm819 iso-ir-100 l1 latin1 us-ascii`,
  'windows-1253': codePage(1253),
  'windows-1254': `${codePage(1254)} ${iso8859(9, 1989)} csisolatin5 iso-ir-148 l5 latin5`,
  'windows-1255': codePage(1255),
  'windows-1256': codePage(1256),
  'windows-1257': codePage(1257),
  'windows-1258': codePage(1258),
  'x-mac-cyrillic': 'x-mac-ukrainian',
  gbk: 'chinese csgb2312 csiso58gb231280 gb2312 gb_2312 gb_2312-80 iso-ir-58 x-gbk',
  gb18030: 'gb18030',
  big5: 'big5-hkscs cn-big5 csbig5 x-x-big5',
  'euc-jp': 'cseucpkdfmtjapanese x-euc-jp',
  'iso-2022-jp': 'csiso2022jp',
  shift_jis: 'csshiftjis ms932 ms_kanji shift-jis sjis windows-31j x-sjis',
  'euc-kr': 'cseuckr csksc56011987 iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 windows-949',
};

/** @param {string} label */
function unsupported(label) {
  return coded('ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`, RangeError);
}

/** @param {string} label */
function encodingOf(label) {
  const wanted = exec(/^[\t\n\f\r ]*([!-~]+)[\t\n\f\r ]*$/, label)?.[1];
  const found = wanted && find(keys(LABELS), (name) => hasText(` ${name} ${LABELS[name]} `, ` ${lowerCase(wanted)} `));
  if (found) return found;
  throw unsupported(label);
}

/**
 * ISO-2022-JP alone has modes, and the last escape sequence names the current one.
 * @param {Uint8Array} bytes
 */
function modeAfter(bytes) {
  for (let at = sizeOf(bytes) - 3; at >= 0; at--) {
    if (bytes[at] !== ESCAPE) continue;
    const name = services.readLatin1(copyBytes(bytes, at + 1, at + 3));
    if (includes(['(B', '(J', '(I', '$@', '$B'], name)) return subarray(bytes, at, at + 3);
  }
  return subarray(bytes, 0, 0);
}

/**
 * No converter outlives a call, so a guest holds no memory that is not counted.
 * @param {string} encoding
 * @returns {import('./text-decoder').Decode}
 */
function decoderFor(encoding) {
  // The standard decodes GBK as its superset.
  const converter = encoding === 'gbk' ? 'gb18030' : encoding;
  const hasModes = encoding === 'iso-2022-jp';
  const unfinished = new Uint8Array(1);
  const probe = services.decodeText(converter, subarray(unfinished, 1), 1, 0, unfinished, new Uint16Array(1));
  if (probe < 0) throw unsupported(encoding);

  return (bytes, stream, fatal) => {
    let text = '';
    /** @type {Uint8Array} */
    let rest = new Uint8Array(0);
    let start = 0;
    do {
      /** @type {Uint8Array} */
      let slice = concatBytes([rest, subarray(bytes, start, (start += SLICE_BYTES))]);
      // Two escapes in a row are an error, so a mode is not restated before a new one.
      if (hasModes && slice[0] === ESCAPE && slice[3] === ESCAPE) slice = subarray(slice, 3);
      const flush = !stream && start >= sizeOf(bytes);
      const units = new Uint16Array(sizeOf(slice) * 2 + 2);
      const size = services.decodeText(converter, slice, +flush, +fatal, unfinished, units);
      if (size < 0) return undefined;
      text += services.readUtf16(new Uint16Array(bufferOf(units), 0, size));
      const end = sizeOf(slice) - unfinished[0];
      const mode = hasModes && !flush ? modeAfter(subarray(slice, 0, end)) : new Uint8Array(0);
      rest = concatBytes([mode, subarray(slice, end)]);
    } while (start < sizeOf(bytes));
    return { text, rest: sizeOf(rest) > 0 ? rest : undefined };
  };
}

module.exports = { decoderFor, encodingOf };
