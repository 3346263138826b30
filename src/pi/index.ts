// Users give this file's path to `pi --extension`, so it stays here.
export * from '../integrations/pi/index.js';
export { default } from '../integrations/pi/index.js';
