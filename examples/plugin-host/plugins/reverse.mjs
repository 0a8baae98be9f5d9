import { readWords } from './shared.mjs';

export default (host) => ({
  title: 'Reverse',
  hooks: {
    async transform(text) {
      const words = await readWords(host, text);
      return words.reverse().join(await host.getConfig('separator'));
    },
  },
});
