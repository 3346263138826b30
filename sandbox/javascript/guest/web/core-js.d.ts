declare module 'core-js-pure/*' {
  const implementation: unknown;
  export default implementation;
}
