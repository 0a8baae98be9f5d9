'use strict';
// The same on every host: it tells nothing about the real machine.
const { denied } = require('./support/refusals');
const { byName } = require('./support/system-errors');

const SIGNALS = 'HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS';

/** Each is also what its function becomes as a string, as in Node. */
const FACTS = {
  arch: 'x64',
  availableParallelism: 1,
  // The bytes of a typed array would tell anyway.
  endianness: new Uint8Array(Uint16Array.of(1).buffer)[0] ? 'LE' : 'BE',
  freemem: 2 ** 30,
  getPriority: 0,
  homedir: '/nonexistent',
  hostname: 'localhost',
  machine: 'x86_64',
  platform: 'linux',
  release: '0.0.0',
  tmpdir: '/tmp',
  totalmem: 2 ** 30,
  type: 'Linux',
  uptime: 0,
  version: '',
};

module.exports = {
  ...Object.fromEntries(Object.entries(FACTS).map(([name, fact]) => [name, Object.assign(() => fact, { [Symbol.toPrimitive]: () => fact })])),
  cpus: () => [{ model: 'unknown', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  loadavg: () => [0, 0, 0],
  networkInterfaces: () => ({}),
  userInfo: () => ({ uid: 65534, gid: 65534, username: 'nobody', homedir: FACTS.homedir, shell: null }),
  ...denied('os', 'setPriority'),
  constants: {
    dlopen: {},
    errno: Object.fromEntries(Object.entries(byName).map(([name, [number]]) => [name, number])),
    signals: Object.fromEntries(SIGNALS.split(' ').map((name, i) => [`SIG${name}`, i + 1])),
    priority: { PRIORITY_LOW: 19, PRIORITY_BELOW_NORMAL: 10, PRIORITY_NORMAL: 0, PRIORITY_ABOVE_NORMAL: -7, PRIORITY_HIGH: -14, PRIORITY_HIGHEST: -20 },
  },
  EOL: '\n',
  devNull: '/dev/null',
};
