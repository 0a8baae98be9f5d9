'use strict';
// How a helper process is started. src/core/process/launch.h gives it the addon and the sources.
const { delimiter, resolve } = require('node:path');
const { isSea } = require('node:sea');
const binding = require('./binding');
const { HELPER_MAIN } = require('./guest-sources');
const { statusError } = require('../../rpc/errors');
const { Status } = require('../../rpc/protocol');

const PROGRAM = `process.dlopen(module, '/proc/self/fd/4'); exports.takeSources(); eval(exports.readSource('${HELPER_MAIN}'))(exports, require)`;
const OWN_NODE = process.execPath;

/** The folders of LD_LIBRARY_PATH that this process has needed. The system's loader expands those that have a `$`. */
function libraryPath() {
  const folders = (process.env.LD_LIBRARY_PATH ?? '').split(/[:;]/).filter(Boolean);
  const needed = folders.filter((folder) => folder.includes('$') || binding.hasLibraryFrom(folder.replace(/\/*$/, '/')));
  return needed.map((folder) => (folder.startsWith('$') ? folder : resolve(folder))).join(delimiter);
}

function icuData() {
  const flags = [process.env.NODE_OPTIONS ?? '', ...process.execArgv.map((flag) => (flag.startsWith('-') ? flag.replace(/=(.*)/s, '="$1"') : `"${flag}"`))];
  const given = [...flags.join(' ').matchAll(/(?:^| )--icu-data-dir[= ](?:"([^"]*)"|(\S+))/g)].at(-1);
  return given ? given[1] ?? given[2] : process.env.NODE_ICU_DATA;
}

/** A helper's environment has only what Node needs to be the same Node as the host's, and our snapshot's mode. It starts in another folder. */
function prepareLaunch() {
  if (!binding.hasHelpers) return;
  const [data, zones] = [icuData(), process.env.ICU_TIMEZONE_FILES_DIR].map((folder) => folder && resolve(folder));
  const { NODE_GREEN_THREADS_SNAPSHOT } = process.env;
  const variables = Object.entries({ LD_LIBRARY_PATH: libraryPath(), NODE_ICU_DATA: data, ICU_TIMEZONE_FILES_DIR: zones, NODE_GREEN_THREADS_SNAPSHOT });
  const text = variables.map(([name, value]) => (value ? `${name}=${value}\0` : '')).join('');
  if (!binding.prepareLaunch(text)) throw statusError(Status.NO_MEMORY);
}

/** The kind of application, if this program is one that runs its own main whatever its arguments are. */
function packagedAs() {
  if (process.versions.electron) return 'Electron';
  if (process.versions.nw) return 'NW.js';
  if ('pkg' in process || '__nexe' in process) return 'a packaged application';
  return isSea() ? 'a single-executable application' : undefined;
}

/**
 * The running Node, even if its file has been replaced; or another that the application has put in process.execPath, as for fork().
 * @returns {[string, string, string]}
 */
const helperCommand = () => [process.execPath === OWN_NODE ? '/proc/self/exe' : process.execPath, '-e', PROGRAM];

module.exports = { helperCommand, packagedAs, prepareLaunch };
