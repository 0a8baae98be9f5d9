'use strict';
// The same on every host: it tells nothing about the real process.
const EventEmitter = require('./events');
const { loadBuiltin } = require('./index');
const { checkFunction, checkString, invalidType } = require('./support/errors');
const { defineLazy } = require('./support/lazy');
const { denied, unsupported } = require('./support/refusals');
const { addTick } = require('./support/runtime');
const { emitWarning } = require('./support/warnings');

const VERSION = '24.0.0';

const now = () => require('../web/performance').performance.now();

/** @param {any} [since] */
function hrtime(since) {
  if (since !== undefined && !Array.isArray(since)) throw invalidType('time', 'an instance of Array', since);
  const ns = Math.round(now() * 1e6) - (since ? since[0] * 1e9 + since[1] : 0);
  return [Math.floor(ns / 1e9), ns - Math.floor(ns / 1e9) * 1e9];
}
hrtime.bigint = () => BigInt(Math.round(now() * 1e6));

const memoryUsage = () => ({ rss: 0, heapTotal: 0, heapUsed: 0, external: 0, arrayBuffers: 0 });
memoryUsage.rss = () => 0;

/** @type {AnyFunction} */
function nextTick(callback, ...args) {
  addTick(checkFunction(callback, 'callback'), args);
}

/** @type {(method: string) => AnyFunction} */
const forwardTo = (method) => (target) => void (target?.[Symbol.for(`nodejs.${method}`)] ?? target?.[method])?.call(target);

/** @param {number} fd */
const stdio = (fd) => () => require('./support/stdio').openStdio(fd);

class Process extends EventEmitter {}
Object.defineProperty(Process, 'name', { value: 'process' });

const process = Object.assign(new Process(), {
  title: 'node',
  version: `v${VERSION}`,
  versions: { node: VERSION },
  release: { name: 'node' },
  arch: 'x64',
  platform: 'linux',
  pid: 1,
  ppid: 0,
  env: { NODE_ENV: 'production' },
  argv: ['node'],
  argv0: 'node',
  execArgv: [],
  execPath: '/usr/bin/node',
  exitCode: undefined,
  debugPort: 0,
  domain: null,
  config: { target_defaults: {}, variables: {} },
  features: { inspector: false, debug: false, ipv6: false, tls: false, require_module: true },
  moduleLoadList: [],
  allowedNodeEnvironmentFlags: new Set(),
  sourceMapsEnabled: false,
  report: denied('process.report', 'getReport writeReport'),
  finalization: unsupported('process.finalization', 'register registerBeforeExit unregister'),
  nextTick,
  emitWarning,
  hrtime,
  uptime: () => now() / 1000,
  cwd: () => '/',
  umask: () => 0o22,
  getuid: () => 65534,
  geteuid: () => 65534,
  getgid: () => 65534,
  getegid: () => 65534,
  getgroups: () => [65534],
  memoryUsage,
  cpuUsage: () => ({ user: 0, system: 0 }),
  constrainedMemory: () => 0,
  hasUncaughtExceptionCaptureCallback: () => false,
  getBuiltinModule: (/** @type {string} */ name) => (loadBuiltin('module').isBuiltin(checkString(name, 'id')) ? loadBuiltin(name) : undefined),
  ref: forwardTo('ref'),
  unref: forwardTo('unref'),
  ...denied('process', 'abort availableMemory binding chdir dlopen execve exit getActiveResourcesInfo initgroups kill loadEnvFile openStdin ' +
    'reallyExit resourceUsage setegid seteuid setgid setgroups setuid threadCpuUsage'),
  ...unsupported('process', 'addUncaughtExceptionCaptureCallback setSourceMapsEnabled setUncaughtExceptionCaptureCallback assert'),
});
Object.defineProperty(process, Symbol.toStringTag, { value: 'process', writable: true, configurable: true });

module.exports = defineLazy(process, { stdin: stdio(0), stdout: stdio(1), stderr: stdio(2) });
