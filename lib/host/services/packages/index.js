'use strict';

// packages(): module hooks that serve the files and npm packages under one folder.

const { statSync } = require('node:fs');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { invalidType, invalidValue } = require('../../../rpc/errors');
const { knownOptions, ofType, optional, optionsObject } = require('../../validation/validate');
const { fileServers } = require('../module-urls');
const { FileServer } = require('./file-server');

/**
 * @param {string} name
 * @param {unknown} value A path, or a file URL.
 */
function readPath(name, value) {
  if (value instanceof URL || /^file:/.test(ofType(name, value, 'string'))) return fileURLToPath(/** @type {URL} */ (value));
  return /** @type {string} */ (value);
}

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {string[] | undefined}
 */
function readNames(name, value) {
  if (value !== undefined && !Array.isArray(value)) throw invalidType(name, 'an array of names', value);
  return value && Array.from(value, (each, i) => ofType(`${name}[${i}]`, each, 'string'));
}

/**
 * @param {unknown} value
 * @param {string} root
 * @returns {Record<string, string | false>}
 */
function readAlias(value, root) {
  return Object.fromEntries(Object.entries(optionsObject('options.alias', value)).map(([name, target]) => {
    if (target === false) return [name, target];
    if (typeof target !== 'string' || !target) throw invalidType(`options.alias['${name}']`, "a package's name, a path or false", target);
    return [name, /^\.\.?(?:[/\\]|$)/.test(target) ? path.resolve(root, target) : target];
  }));
}

/** @param {unknown} options */
function packages(options) {
  const { root, allow, conditions, alias, typescript } = knownOptions('options', options, 'packages');
  const folder = readPath('options.root', root);
  const settings = {
    allow: readNames('options.allow', allow),
    conditions: readNames('options.conditions', conditions) ?? [],
    alias: readAlias(alias, folder),
    typescript: optional('options.typescript', typescript, 'boolean'),
  };
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw invalidValue('options.root', 'a folder', folder);
  const server = new FileServer(folder, settings);
  const hooks = { resolve: server.resolve.bind(server), load: server.load.bind(server) };
  fileServers.set(hooks.resolve, server).set(hooks.load, server);
  return hooks;
}

module.exports = { packages, readPath };
