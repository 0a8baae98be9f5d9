'use strict';
// Prints the native sources for binding.gyp, one to a line. Each unit.cc includes the rest of its folder's C++.
const { readdirSync } = require('node:fs');
const { join, sep } = require('node:path');

for (const file of readdirSync(join(__dirname, '..', 'src'), { recursive: true }).sort()) {
  if (/(\.c|\bunit\.cc)$/.test(file)) console.log(`src/${file.replaceAll(sep, '/')}`);
}
