'use strict';
const { captureStackTrace, define, errorClasses, keys } = require('../../rpc/intrinsics');
const { RefType } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { Branded, hideBrand, kinds } = require('../../rpc/references');
const { expose, hideBases } = require('./interface');

/** The legacy codes of Web IDL: each constant, its value, and its error's name. @type {Record<string, [number, string?]>} */
const LEGACY = {
  INDEX_SIZE_ERR: [1, 'IndexSizeError'],
  DOMSTRING_SIZE_ERR: [2],
  HIERARCHY_REQUEST_ERR: [3, 'HierarchyRequestError'],
  WRONG_DOCUMENT_ERR: [4, 'WrongDocumentError'],
  INVALID_CHARACTER_ERR: [5, 'InvalidCharacterError'],
  NO_DATA_ALLOWED_ERR: [6],
  NO_MODIFICATION_ALLOWED_ERR: [7, 'NoModificationAllowedError'],
  NOT_FOUND_ERR: [8, 'NotFoundError'],
  NOT_SUPPORTED_ERR: [9, 'NotSupportedError'],
  INUSE_ATTRIBUTE_ERR: [10, 'InUseAttributeError'],
  INVALID_STATE_ERR: [11, 'InvalidStateError'],
  SYNTAX_ERR: [12, 'SyntaxError'],
  INVALID_MODIFICATION_ERR: [13, 'InvalidModificationError'],
  NAMESPACE_ERR: [14, 'NamespaceError'],
  INVALID_ACCESS_ERR: [15, 'InvalidAccessError'],
  VALIDATION_ERR: [16],
  TYPE_MISMATCH_ERR: [17, 'TypeMismatchError'],
  SECURITY_ERR: [18, 'SecurityError'],
  NETWORK_ERR: [19, 'NetworkError'],
  ABORT_ERR: [20, 'AbortError'],
  URL_MISMATCH_ERR: [21, 'URLMismatchError'],
  QUOTA_EXCEEDED_ERR: [22, 'QuotaExceededError'],
  TIMEOUT_ERR: [23, 'TimeoutError'],
  INVALID_NODE_TYPE_ERR: [24, 'InvalidNodeTypeError'],
  DATA_CLONE_ERR: [25, 'DataCloneError'],
};

/** @type {Record<string, number>} */
const constants = {};
/** @type {Record<string, number>} */
const codeOfName = /** @type {any} */ ({ __proto__: null });
for (let i = 0, names = keys(LEGACY); i < names.length; i++) {
  const entry = LEGACY[names[i]];
  define(constants, names[i], entry[0]);
  if (entry.length > 1) codeOfName[/** @type {string} */ (entry[1])] = entry[0];
}

class DOMException extends Branded {
  #name = 'Error';
  #message = '';

  /**
   * @param {unknown} [message]
   * @param {any} [options] A name, or `{ name, cause }`.
   */
  constructor(message = '', options = 'Error') {
    super();
    this.#message = `${message}`;
    const hasOptions = typeof options === 'object' && options !== null;
    this.#name = `${hasOptions ? (options.name ?? 'Error') : options}`;
    if (hasOptions && 'cause' in options) define(this, 'cause', options.cause, false);
    captureStackTrace(this, new.target);
  }

  get name() {
    return this.#name;
  }

  get message() {
    return this.#message;
  }

  get code() {
    return codeOfName[this.#name] ?? 0;
  }

  static {
    hideBrand(this, errorClasses.Error.prototype);
    expose(this, constants);
    realm.isDOMException = (value) => #name in value;
    kinds[RefType.DOM_EXCEPTION] = {
      claim: (value) => (#name in value ? { describe: () => [RefType.DOM_EXCEPTION, value.#message, value.#name] } : undefined),
      revive: (description) => new DOMException(description[1], description[2]),
    };
  }
}

module.exports = { DOMException };
hideBases(module.exports);
