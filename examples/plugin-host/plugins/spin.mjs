export default () => ({
  title: 'Spin',
  hooks: {
    transform() {
      for (;;);
    },
  },
});
