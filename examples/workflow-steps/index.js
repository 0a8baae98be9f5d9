'use strict';
// Runs users' workflow steps. Each gets a clean guest in which the libraries are
// loaded already, and an error names the line that the user wrote.
const path = require('node:path');
const { Template, packages } = require('green-threads');

const LIBRARIES = `
  import _ from 'lodash';
  import { DateTime } from 'luxon';
  import { z } from 'zod';
  Object.assign(globalThis, { _, DateTime, z });`;

const steps = {
  total: `const Item = z.object({ name: z.string(), price: z.number() });
return _.sumBy(z.array(Item).parse(order.items), 'price');`,
  due: `const days = await lookUpTerms(order.customer);
return DateTime.fromISO(order.date).plus({ days }).toISODate();`,
  vandal: `_.sumBy = () => 0;
return _.sumBy(order.items, 'price');`,
  unharmed: `return _.sumBy(order.items, 'price');`,
  typo: `const first = order.items[0];
return first.nmae.toUpperCase();`,
  endless: `let page = 1;
while (page > 0) page++;`,
};

const order = { customer: 'acme', date: '2025-01-31', items: [{ name: 'bolt', price: 3 }, { name: 'nut', price: 2 }] };
const lookUpTerms = (/** @type {string} */ customer) => (customer === 'acme' ? 30 : 0);

async function main() {
  const root = path.join(__dirname, '..', '..');
  const template = await Template.create(LIBRARIES, {
    type: 'module',
    filename: path.join(root, 'libraries.mjs'),
    ...packages({ root, allow: ['lodash', 'luxon', 'zod'] }),
    resourceLimits: { maxMemoryMb: 64 },
  });
  await template.setWarmPoolSize(2);

  for (const [name, code] of Object.entries(steps)) {
    try {
      const options = { bindings: { order, lookUpTerms }, filename: `${name}.js`, maxCpuTimeMs: 500, timeoutMs: 30_000 };
      console.log(`${name}: ${await template.evaluate(code, options)}`);
    } catch (error) {
      const { code: kind = /** @type {Error} */ (error).name, stack = '' } = /** @type {NodeJS.ErrnoException} */ (error);
      const line = Number(new RegExp(`${name}\\.js:(\\d+)`).exec(stack)?.[1]);
      console.log(`${name}: ${kind} at line ${line}: ${code.split('\n')[line - 1]}`);
    }
  }
  await template.close();
}

main();
