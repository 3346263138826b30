export type { Effects, ToolTraits } from '../effects.js';
export { mcpTools, type McpToolsOptions } from './client.js';
export { createMcpServer } from './repl-server.js';
