export type { Effects, ToolTraits } from '../embed/effects.js';
export { mcpTools, type McpToolsOptions } from './client.js';
export { createMcpServer } from './server.js';
