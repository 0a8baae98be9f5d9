'use strict';
// Usage: node scripts/check-symbols.js BINARY NODE
//
// Fails if a Linux binary needs a newer glibc, libstdc++ or libgcc than that Node does.
const { execFileSync } = require('node:child_process');

const { compare } = new Intl.Collator('en', { numeric: true });

/**
 * The newest version that the file needs of each family of symbols, such as GLIBC.
 * @param {string} file
 */
function neededBy(file) {
  const listing = execFileSync('readelf', ['--version-info', file], { encoding: 'utf8', maxBuffer: Infinity });
  const needs = [...listing.matchAll(/Name: ([A-Z]+)_([\d.]+) /g)].sort((a, b) => compare(a[2], b[2]));
  if (!needs.length) throw new Error(`readelf lists no versions for ${file}`);
  return new Map(needs.map(([, family, version]) => [family, version]));
}

const [binary, node] = process.argv.slice(2);
const allowed = neededBy(node);
for (const [family, version] of neededBy(binary)) {
  if (compare(version, allowed.get(family) ?? '') <= 0) continue;
  console.error(`${binary} needs ${family} ${version}, where Node needs ${allowed.get(family) ?? 'none'}.`);
  process.exitCode = 1;
}
