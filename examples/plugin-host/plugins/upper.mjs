import { readWords } from './shared.mjs';

export default (host) => ({
  title: 'Upper',
  hooks: {
    async transform(text) {
      const words = await readWords(host, text);
      return words.join(' ').toUpperCase() + (await host.getConfig('suffix'));
    },
  },
});
