export async function readWords(text) {
  const words = text.split(/\s+/);
  await env.log(`got ${words.length} words`);
  return words;
}
