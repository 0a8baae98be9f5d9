'use strict';

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { pathToFileURL } = require('node:url');

const made = [];

/**
 * Writes a temporary tree, which is removed after the test. A value is a file's content, an object
 * to write as JSON, or `{ linkTo }`.
 */
function makeFolder(files) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'green-threads-')));
  made.push(folder);
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content.linkTo) fs.symlinkSync(content.linkTo, file);
    else if (typeof content === 'string' || Buffer.isBuffer(content)) fs.writeFileSync(file, content);
    else fs.writeFileSync(file, JSON.stringify(content));
  }
  return folder;
}

afterEach('remove temporary folders', () => {
  for (const folder of made.splice(0)) fs.rmSync(folder, { recursive: true });
});

/** What a guest calls one of the host's files: on Windows, such as /C:/a/b. */
const guestPath = (...names) => decodeURIComponent(pathToFileURL(path.join(...names)).pathname);

module.exports = { guestPath, makeFolder };
