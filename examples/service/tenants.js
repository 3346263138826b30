/** By their keys, which are for this example only. */
export const TENANTS = new Map([
  ['acme-key', { name: 'acme', capCents: 1000 }],
  ['globex-key', { name: 'globex', capCents: 6 }],
]);
