export default (host) => ({
  title: 'Careless',
  hooks: {
    transform(text) {
      setTimeout(() => {
        throw new Error('The cache could not be flushed');
      });
      return text;
    },
    async unload() {
      await new Promise((resolve) => setTimeout(resolve, 10));
      await host.log('unloaded');
    },
  },
});
