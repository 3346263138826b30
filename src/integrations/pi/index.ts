import { replExtension } from './extension.js';

export { replExtension, type ReplExtensionOptions } from './extension.js';

/** The extension with its default options, for `pi --extension`. */
export default replExtension();
