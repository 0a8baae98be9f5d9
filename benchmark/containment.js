'use strict';
// How soon each runaway guest is gone, and how far the process grows meanwhile.
// Usage: node benchmark/containment.js [maxCpuTimeMs = 500] [pattern of names]
const { spawnSync } = require('node:child_process');
const cases = require('../test/fixtures/runaway-guests.json');

const runner = require.resolve('../test/fixtures/run-runaway.js');
const limits = { maxMemoryMb: 64, maxCpuTimeMs: Number(process.argv[2] ?? 500) };
const chosen = cases.filter(({ name }) => new RegExp(process.argv[3] ?? '').test(name));

const reports = [];
console.log(`Node ${process.version}, ${JSON.stringify(limits)}`);
for (const { name, source } of chosen) {
  const options = { encoding: 'utf8', timeout: 60_000, killSignal: 'SIGKILL' };
  const child = spawnSync(process.execPath, [runner, source, JSON.stringify(limits)], options);
  if (child.status !== 7) {
    console.log(`${name.padEnd(30)} HOST LOST (${child.signal ?? child.status}) ${child.stderr.slice(0, 400)}`);
    continue;
  }
  const report = JSON.parse(child.stdout);
  reports.push(report);
  const columns = [
    name.padEnd(30),
    report.error.replace('ERR_GREEN_THREAD_', '').padEnd(14),
    `${report.lateMs.toFixed(0).padStart(5)} ms late`,
    `${report.growthMb.toFixed(0).padStart(5)} MB`,
    report.warnings.length ? 'abandoned' : '',
  ];
  console.log(columns.join(' ').trimEnd());
}

const share = (isGood) => `${reports.filter(isGood).length} of ${chosen.length}`;
console.log(`host survived:        ${share(() => true)}`);
console.log(`gone within 2 s:      ${share(({ lateMs }) => lateMs < 2000)}`);
console.log(`grew less than 256 MB: ${share(({ growthMb }) => growthMb < 256)}`);
process.exitCode = reports.length === chosen.length ? 0 : 1;
