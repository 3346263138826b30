/** Globals of Node, browsers and other languages that models reach for, and that the sandbox does not have. */
export const ABSENT = new Set(
  `require module exports process global Buffer __dirname __filename fs path os child_process Deno Bun
  fetch XMLHttpRequest WebSocket window document WebAssembly AbortController print open`.split(/\s+/),
);
