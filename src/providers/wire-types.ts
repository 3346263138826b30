// What sptc hands to each provider's SDK. These are written out, and not imported, so that no SDK has to be installed
// for another's sake. They name the common content. Other kinds, such as a server tool's, pass through untouched.

export interface ObjectSchema {
  type: 'object';
  [keyword: string]: unknown;
}

export type ChatToolCall =
  | { id: string; type: 'function'; function: { name: string; arguments: string } }
  | { id: string; type: 'custom'; custom: { name: string; input: string } };

export type ChatPart = { type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } };

export type ChatItem =
  | { role: 'assistant'; content: string | null; tool_calls?: ChatToolCall[] }
  | { role: 'tool'; tool_call_id: string; content: string }
  | { role: 'user'; content: string | ChatPart[] };

export type ResponsesContent =
  string | ({ type: 'input_text'; text: string } | { type: 'input_image'; image_url: string; detail: 'auto' })[];

type ResponsesCaller = { caller?: { type: 'direct' } | { type: 'program'; caller_id: string } | null };

export type ResponsesItem =
  | { type: 'reasoning'; id: string; summary: { type: 'summary_text'; text: string }[]; encrypted_content?: string }
  | {
      type: 'message';
      id: string;
      role: 'assistant';
      status: 'completed' | 'incomplete';
      content: { type: 'output_text'; text: string; annotations: never[] }[];
    }
  | ({ type: 'function_call'; call_id: string; name: string; arguments: string } & ResponsesCaller)
  | ({ type: 'custom_tool_call'; call_id: string; name: string; input: string } & ResponsesCaller)
  | ({ type: 'function_call_output'; call_id: string; output: ResponsesContent } & ResponsesCaller)
  | ({ type: 'custom_tool_call_output'; call_id: string; output: ResponsesContent } & ResponsesCaller)
  | { type: 'message'; role: 'user'; content: ResponsesContent };

type AnthropicText = { type: 'text'; text: string };
type AnthropicCaller = { type: 'direct' } | { type: 'code_execution_20250825'; tool_id: string };

export interface AnthropicImage {
  type: 'image';
  source: { type: 'base64'; media_type: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp'; data: string };
}

export type AnthropicBlock =
  | AnthropicText
  | AnthropicImage
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'redacted_thinking'; data: string }
  | { type: 'tool_use'; id: string; name: string; input: unknown; caller?: AnthropicCaller; toolset_name?: string }
  | {
      type: 'tool_result';
      tool_use_id: string;
      content: string | (AnthropicText | AnthropicImage)[];
      is_error?: boolean;
      toolset_name?: string;
    };

export interface AnthropicMessage {
  role: 'assistant' | 'user';
  content: AnthropicBlock[];
}

export interface GeminiPart {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  inlineData?: { mimeType: string; data: string };
  functionCall?: { id?: string; name?: string; args?: Record<string, unknown> };
  functionResponse?: { id?: string; name: string; response: Record<string, unknown> };
}

export interface GeminiContent {
  role: 'model' | 'user';
  parts: GeminiPart[];
}

interface Shapes {
  'openai-chat': {
    message: ChatItem;
    definitions: {
      tools: { type: 'function'; function: { name: string; description?: string; parameters: ObjectSchema } }[];
      parallel_tool_calls: boolean;
    };
  };
  'openai-responses': {
    message: ResponsesItem;
    definitions: {
      tools: (
        | { type: 'function'; name: string; description?: string; parameters: ObjectSchema; strict: false }
        | { type: 'custom'; name: string; description?: string }
      )[];
      parallel_tool_calls: boolean;
    };
  };
  anthropic: {
    message: AnthropicMessage;
    definitions: {
      tools: { name: string; description?: string; input_schema: ObjectSchema; eager_input_streaming: true }[];
      tool_choice: { type: 'auto'; disable_parallel_tool_use: boolean };
    };
  };
  gemini: {
    message: GeminiContent;
    definitions: {
      tools: { functionDeclarations: { name: string; description?: string; parametersJsonSchema: ObjectSchema }[] }[];
      toolConfig?: { functionCallingConfig: { streamFunctionCallArguments: true } };
    };
  };
}

export type Format = keyof Shapes;

/** One entry of the conversation: of `messages`, of `input` for `openai-responses`, or of `contents` for `gemini`. */
export type Message<F extends Format = Format> = Shapes[F]['message'];

/** Fields to spread into a request, or into its `config` for `gemini`. */
export type Definitions<F extends Format = Format> = Shapes[F]['definitions'];
