'use strict';

// The labels of the Encoding standard.

const { coded } = require('../../../rpc/errors');
const { errorClasses, keys } = require('../../../rpc/intrinsics');
const { find } = require('../../../rpc/safe/lists');
const { exec, hasText, lowerCase } = require('../../../rpc/safe/text');

const { RangeError } = errorClasses;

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
  'iso-8859-16': 'iso-8859-16',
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
  'x-user-defined': 'x-user-defined',
  gbk: 'chinese csgb2312 csiso58gb231280 gb2312 gb_2312 gb_2312-80 iso-ir-58 x-gbk',
  gb18030: 'gb18030',
  big5: 'big5-hkscs cn-big5 csbig5 x-x-big5',
  'euc-jp': 'cseucpkdfmtjapanese x-euc-jp',
  'iso-2022-jp': 'csiso2022jp',
  shift_jis: 'csshiftjis ms932 ms_kanji shift-jis sjis windows-31j x-sjis',
  'euc-kr': 'cseuckr csksc56011987 iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 windows-949',
};

/** @param {string} label */
function encodingOf(label) {
  const wanted = exec(/^[\t\n\f\r ]*([!-~]+)[\t\n\f\r ]*$/, label)?.[1];
  const found = wanted && find(keys(LABELS), (name) => hasText(` ${name} ${LABELS[name]} `, ` ${lowerCase(wanted)} `));
  if (found) return found;
  throw coded('ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`, RangeError);
}

module.exports = { encodingOf };
