export type { Effects, ToolTraits } from '../effects.js';
export { mcpTools, type McpToolsOptions } from './client.js';
export { createMcpServer, type McpServerOptions } from './repl-server.js';
