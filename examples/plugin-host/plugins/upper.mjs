import { readWords } from './shared.mjs';

export async function transform(text) {
  const words = await readWords(text);
  return words.join(' ').toUpperCase() + (await env.getConfig('suffix'));
}
