'use strict';

// The manual's pages, as a reader sees them: samples, links and anchors.

const fs = require('node:fs');
const path = require('node:path');
const { root } = require('./child');

/** The paths of all pages, from the root. */
function listPages() {
  const examples = fs.readdirSync(path.join(root, 'examples')).map((name) => `examples/${name}`);
  return ['.', 'docs', ...examples].flatMap((folder) =>
    fs.readdirSync(path.join(root, folder)).filter((name) => name.endsWith('.md')).map((name) => path.posix.join(folder, name)),
  );
}

/** GitHub's rule. */
const anchorOf = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, '').replaceAll(' ', '-');

async function parsePage(text) {
  const { marked } = await import('marked');
  const page = { blocks: [], links: [], anchors: [] };
  let heading = '';
  marked.walkTokens(marked.lexer(text), (token) => {
    if (token.type === 'heading') page.anchors.push(anchorOf((heading = token.text)));
    if (token.type === 'link' || token.type === 'image') page.links.push(token.href);
    if (token.type === 'code') page.blocks.push({ language: token.lang ?? '', source: token.text, heading });
  });
  return page;
}

const readPage = (file) => parsePage(fs.readFileSync(path.join(root, file), 'utf8'));

/** The links of the page at `file` that lead to no file or no heading. Other sites are not asked. */
async function brokenLinks(file, page) {
  const broken = [];
  for (const link of page.links.filter((href) => !URL.canParse(href))) {
    const [name, anchor] = link.split('#');
    const target = path.join(path.dirname(file), name);
    const exists = fs.existsSync(path.join(root, target));
    if (!exists || (anchor && !(name ? await readPage(target) : page).anchors.includes(anchor))) broken.push(link);
  }
  return broken;
}

module.exports = { brokenLinks, listPages, parsePage, readPage };
