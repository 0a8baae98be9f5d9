'use strict';
// How soon each runaway guest is gone, and how far the process grows meanwhile.
// Usage: node benchmark/containment.js [--default-memory] [--template=top-level|saved|guest] [maxCpuTimeMs = 500] [pattern of names]
const { spawnSync } = require('node:child_process');
const { parseArgs } = require('node:util');
const cases = require('../test/fixtures/runaway-guests.json');

const runner = require.resolve('../test/fixtures/run-runaway.js');
const { values, positionals } = parseArgs({ options: { 'default-memory': { type: 'boolean' }, template: { type: 'string' } }, allowPositionals: true });
const [cpuMs = 500, pattern = ''] = positionals;
const limits = { maxMemoryMb: values['default-memory'] ? undefined : 64, maxCpuTimeMs: Number(cpuMs) };
const allowedMb = 4 * (limits.maxMemoryMb ?? 512);
const chosen = cases.filter(({ name }) => new RegExp(pattern).test(name));

const reports = [];
console.log(`Node ${process.version}, ${JSON.stringify(limits)}`);
for (const { name, source } of chosen) {
  const options = { encoding: 'utf8', timeout: 60_000, killSignal: 'SIGKILL' };
  const child = spawnSync(process.execPath, [runner, source, JSON.stringify(limits), values.template ?? ''], options);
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
console.log(`grew less than ${allowedMb} MB: ${share(({ growthMb }) => growthMb < allowedMb)}`);
console.log(`grew at most:         ${Math.max(...reports.map(({ growthMb }) => growthMb)).toFixed(0)} MB`);
process.exitCode = reports.length === chosen.length ? 0 : 1;
