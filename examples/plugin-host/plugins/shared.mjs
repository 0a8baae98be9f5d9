export async function readWords(host, text) {
  const words = text.split(/\s+/);
  await host.log(`got ${words.length} words`);
  return words;
}
