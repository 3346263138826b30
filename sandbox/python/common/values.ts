export { decodeValue, TooLargeError } from './decode.js';
export { encodeValue } from './encode.js';
