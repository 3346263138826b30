// Node's own printer, for isolates. Loaded when a program first prints something that is not a primitive.
export { formatWithOptions, inspect } from 'node-inspect-extracted';
