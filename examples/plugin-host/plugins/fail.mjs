export default () => ({
  title: 'Fail',
  hooks: {
    transform(text) {
      throw Object.assign(new Error(`Cannot transform "${text}"`), { code: 'ERR_PLUGIN_UNSUPPORTED' });
    },
  },
});
