'use strict';
// Prints the native sources for binding.gyp, one to a line.
const { readdirSync } = require('node:fs');
const { join, sep } = require('node:path');

for (const file of readdirSync(join(__dirname, '..', 'src'), { recursive: true }).sort()) {
  if (/\.cc?$/.test(file)) console.log(`src/${file.replaceAll(sep, '/')}`);
}
