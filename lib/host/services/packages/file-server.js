'use strict';

// What packages() shows of one folder: to imports, to a guest's `fs`, and to source maps.

const { isBuiltin } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { coded } = require('../../../rpc/errors');
const { CONDITIONS, builtinUrl, pathOf } = require('../module-urls');
const { AllowList, packageNameOf } = require('./allow-list');
const { remember } = require('./disk-cache');
const { extensionOf, formatByName, formatOf, isTypeScript } = require('./format');
const { governingManifest } = require('./manifests');
const { RootFolder } = require('./root-folder');

/** Stands for what a `browser` field or an alias maps to `false`. */
const EMPTY_URL = 'green-threads:empty';

/** @typedef {{ attributes?: Record<string, string>, conditions?: readonly string[], typescript?: boolean }} LoadContext */
/** @typedef {{ allow?: string[], conditions: string[], alias: Record<string, string | false>, typescript?: boolean }} Settings */

/** @param {string} what */
const notAllowed = (what) => coded('ERR_ACCESS_DENIED', `${what} is not among the allowed packages`);

class FileServer {
  #root;
  #allowList;
  #settings;
  /** All that answers depend on, besides their questions and the disk. */
  #key;
  /** By their conditions. @type {Map<string, ReturnType<typeof import('./resolver').createResolver>>} */
  #resolvers = new Map();

  /**
   * @param {string} folder
   * @param {Settings} settings
   */
  constructor(folder, settings) {
    this.#root = new RootFolder(folder);
    this.#allowList = settings.allow && new AllowList(this.#root, settings.allow);
    this.#settings = settings;
    this.#key = `${this.#root.key}\0${JSON.stringify([settings.conditions, settings.alias])}`;
  }

  /**
   * @param {string} specifier
   * @param {{ referrer: string, kind?: 'import' | 'require', conditions?: readonly string[] }} context
   */
  resolve(specifier, { referrer, kind = 'import', conditions = CONDITIONS.web[kind] }) {
    const isAliased = Object.keys(this.#settings.alias).some((name) => specifier === name || specifier.startsWith(`${name}/`));
    if (!isAliased && conditions.includes('node') && isBuiltin(specifier)) return { url: builtinUrl(specifier) };
    const folder = this.#folderOf(referrer);
    const refused = !isAliased && this.#allowList?.admitsImport(specifier, folder) === false;
    const url = refused ? undefined : remember(`resolve\0${this.#key}\0${conditions}\0${folder}\0${specifier}`, () => {
      const found = this.#find(conditions, folder, specifier);
      if (found === false) return EMPTY_URL;
      if (found === undefined || found.startsWith('node:')) return found;
      return this.#isHidden(found) ? undefined : pathToFileURL(found).href;
    });
    if (url !== undefined) return { url };
    if (isBuiltin(specifier)) return { url: builtinUrl(specifier) };
    if (refused) throw notAllowed(`'${packageNameOf(specifier)}', which ${referrer} asks for,`);
    return undefined;
  }

  /**
   * @param {string} url
   * @param {LoadContext} [context]
   */
  load(url, context = {}) {
    if (url === EMPTY_URL) return { source: '', format: /** @type {const} */ ('commonjs') };
    const { attributes: { type } = {}, conditions = CONDITIONS.web.import } = context;
    if (type === 'text' || type === 'bytes') return this.#loadData(url, type, context);
    const servesTypeScript = this.#servesTypeScript(context);
    const found = remember(`load\0${this.#key}\0${conditions.includes('node')}\0${servesTypeScript}\0${url}`, () => this.#readModule(url, conditions, servesTypeScript));
    if (!found?.file) return found && { ...found.result };
    if (this.#allowList?.admitsFile(found.file) === false) throw notAllowed(`The package of ${url}`);
    if (found.result.format !== 'wasm') return { ...found.result };
    const source = this.#root.readBytes(found.file);
    return source && { ...found.result, source };
  }

  /**
   * @param {string} url
   * @param {import('../guest-files').Wanted} wanted
   * @param {LoadContext} context
   * @returns {import('../guest-files').Entry | undefined}
   */
  describe(url, wanted, context) {
    const asked = pathOf(url);
    const real = asked && !this.#isHidden(asked) ? this.#root.locate(asked) : undefined;
    const stats = real && this.#root.stat(real);
    if (!stats || !this.#shows(real, stats, context) || this.#allowList?.admitsFile(real) === false) return undefined;
    const entry = { url: pathToFileURL(real).href, isFolder: stats.isDirectory(), size: stats.isFile() ? stats.size : 0 };
    if (entry.isFolder) return wanted === 'names' ? { ...entry, names: this.#list(real, context) } : entry;
    return wanted === 'bytes' ? { ...entry, bytes: this.#root.readBytes(real) } : entry;
  }

  /**
   * The same whether or not there is such a file, so that it tells a guest nothing about the disk.
   * @param {string | undefined} url Undefined for a package's name.
   * @param {LoadContext} context
   * @returns {string | undefined} Why nothing was found.
   */
  explain(url, context) {
    if (url === undefined) return 'packages are looked for only under the root of packages({ root })';
    const asked = pathOf(url);
    if (asked && !this.#root.covers(asked)) return 'it is not under the root. To serve more, pass packages({ root }) with a folder that holds it';
    return asked && isTypeScript(asked) && !this.#servesTypeScript(context) ? 'TypeScript files are served only with packages({ typescript: true })' : undefined;
  }

  /**
   * @param {string} url
   * @param {number} maxBytes
   * @returns {string | undefined} The source map there. Stacks show installed packages as they are.
   */
  readMap(url, maxBytes) {
    const asked = pathOf(url);
    const real = asked && this.#root.locate(asked);
    return real && extensionOf(real) === '.map' && !this.#root.packageFolderOf(real) ? this.#root.readText(real, maxBytes) : undefined;
  }

  /** @param {string} file */
  packageTypeOf(file) {
    return governingManifest(this.#root, file).type;
  }

  /** @param {LoadContext} context */
  #servesTypeScript(context) {
    return this.#settings.typescript ?? context.typescript === true;
  }

  /**
   * An importer that is no file under the root, such as source given as a string, sees the root's packages.
   * @param {string} referrer
   */
  #folderOf(referrer) {
    return remember(`folder\0${this.#root.key}\0${referrer}`, () => {
      const file = pathOf(referrer);
      return (file && this.#root.locate(file.endsWith(path.sep) ? file : path.dirname(file))) || this.#root.path;
    });
  }

  /**
   * @param {readonly string[]} conditions
   * @param {string} folder
   * @param {string} request
   */
  #find(conditions, folder, request) {
    let resolver = this.#resolvers.get(`${conditions}`);
    if (!resolver) {
      resolver = require('./resolver').createResolver(this.#root, conditions, this.#settings);
      this.#resolvers.set(`${conditions}`, resolver);
    }
    return resolver(folder, request);
  }

  /**
   * Tools keep settings and credentials in files such as `.env.json` and `.docker/config.json`.
   * Code in a dot-folder is served, since builds go there, and so is all of a published package.
   * @param {string} file
   */
  #isHidden(file) {
    if (!this.#root.holds(file) || this.#root.isPublished(file)) return false;
    const names = path.relative(this.#root.path, file).split(path.sep);
    return (extensionOf(file) === '.json' ? names : names.slice(-1)).some((name) => name.startsWith('.'));
  }

  /**
   * @param {string} file
   * @param {boolean} servesTypeScript
   */
  #isModule(file, servesTypeScript) {
    return formatByName(file) !== undefined && (servesTypeScript || !isTypeScript(file));
  }

  /**
   * Whether it can be read as data, `allow` aside.
   * @param {string} real
   * @param {{ isFile(): boolean, isDirectory(): boolean }} kind
   * @param {LoadContext} context
   */
  #shows(real, kind, context) {
    if (this.#isHidden(real)) return false;
    return kind.isDirectory() || (kind.isFile() && (this.#root.isPublished(real) || this.#isModule(real, this.#servesTypeScript(context))));
  }

  /**
   * @param {string} folder
   * @param {LoadContext} context
   */
  #list(folder, context) {
    const admitted = this.#allowList?.refresh();
    return this.#root.list(folder).flatMap(({ name, real, kind }) => {
      const owner = admitted && this.#root.packageFolderOf(real);
      const isShown = !this.#isHidden(path.join(folder, name)) && this.#shows(real, kind, context) && (!owner || admitted.has(owner));
      return isShown ? [{ name, isFolder: kind.isDirectory() }] : [];
    });
  }

  /**
   * @param {string} url
   * @param {'text' | 'bytes'} format
   * @param {LoadContext} context
   */
  #loadData(url, format, context) {
    const found = this.describe(url, 'bytes', context);
    return found?.bytes && { source: found.bytes, format, url: found.url };
  }

  /**
   * Relative imports come straight to `load`, so links, missing extensions and the `browser` field are followed here.
   * @param {string} file
   * @param {readonly string[]} conditions
   */
  #fileBehind(file, conditions) {
    if (file.endsWith(path.sep)) return this.#find(conditions, file, './');
    const real = formatByName(file) && this.#root.locate(file);
    const isPlain = real && this.#root.stat(real)?.isFile() && (conditions.includes('node') || typeof governingManifest(this.#root, real).browser !== 'object');
    return isPlain ? real : this.#find(conditions, path.dirname(file), `./${path.basename(file)}`);
  }

  /**
   * @param {string} url
   * @param {readonly string[]} conditions
   * @param {boolean} servesTypeScript
   * @returns {{ file?: string, result: import('../load-result').LoadResult } | undefined}
   */
  #readModule(url, conditions, servesTypeScript) {
    const asked = pathOf(url);
    if (asked && this.#isHidden(asked)) {
      throw coded('ERR_MODULE_NOT_FOUND', `Cannot find module '${url}': hidden files are not served. Rename it, or pass it in options.modules`);
    }
    const file = asked && this.#fileBehind(asked, conditions);
    if (file === false) return { result: { source: '', format: 'commonjs' } };
    if (!file || !this.#isModule(file, servesTypeScript) || this.#isHidden(file)) return undefined;
    // Before the file is read, since the errors of reading tell of what is in it.
    if (this.#allowList?.admitsFile(file) === false) throw notAllowed(`The package of ${url}`);
    const isBundled = !conditions.includes('node') && this.#root.isPublished(file);
    const format = formatOf(file, () => {
      const type = this.packageTypeOf(file);
      // Builds that only bundlers read have module syntax whatever their package says.
      return isBundled && type === 'commonjs' ? undefined : type;
    });
    const source = format === 'wasm' ? '' : this.#root.readText(file);
    if (source === undefined) return undefined;
    const { search, hash } = new URL(url);
    const result = { source, format, url: pathToFileURL(file).href + search + hash };
    // Many published ES modules count on a bundler to replace this.
    const needsProcess = isBundled && source.includes('process.env.NODE_ENV') && !/\btypeof\s+process\b(?!\.)/.test(source);
    return { file, result: needsProcess ? { ...result, needsProcess } : result };
  }
}

module.exports = { FileServer };
