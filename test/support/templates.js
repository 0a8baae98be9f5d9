'use strict';

// Makes templates on the tier that GREEN_THREADS_TEST_ISOLATION names, and closes them after each test.

const { Template, terminateAll } = require('../..');
const { withTier } = require('./spawn');

const made = new Set();

const snapshotMode = process.env.NODE_GREEN_THREADS_SNAPSHOT || (process.platform === 'darwin' ? 'off' : 'auto');
/** Whether a plain source gets a snapshot on this Node, with the default isolation. */
const hasSnapshots = parseInt(process.versions.node, 10) >= 22 && snapshotMode !== 'off';
/** The same, on the tier under test. */
const canSnapshot = hasSnapshots && !process.env.GREEN_THREADS_TEST_ISOLATION;

async function track(promise) {
  const template = await promise;
  made.add(template);
  return template;
}

const createTemplate = (source, options) => track(Template.create(source, withTier(options)));
const templateFromFile = (path, options) => track(Template.fromFile(path, withTier(options)));

async function closeTemplates() {
  await Promise.all([...made].map((template) => template.close()));
  made.clear();
  await terminateAll();
}

module.exports = { canSnapshot, closeTemplates, createTemplate, hasSnapshots, templateFromFile };
