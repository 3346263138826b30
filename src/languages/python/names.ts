// Which names a Python cell can write, and which of them a tool may take. sptc_common/names.py is the sandbox's side.

const KEYWORDS = new Set(
  `False None True and as assert async await break class continue def del elif else except finally for from global if
  import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/),
);

const BUILT_INS = new Set(
  `abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex
  copyright credits delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals
  hasattr hash help hex id input int isinstance issubclass iter len license list locals map max memoryview min
  next object oct open ord pow print property quit range repr reversed round set setattr slice sorted staticmethod
  str sum super tuple type vars zip tools BaseException BaseExceptionGroup Ellipsis Exception ExceptionGroup
  GeneratorExit KeyboardInterrupt NotImplemented StopAsyncIteration StopIteration SystemExit`.split(/\s+/),
);

/** Python normalises the names in code, so one that is not in that form could never be written. */
export function isIdentifier(name: string): boolean {
  return /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(name) && name === name.normalize('NFKC') && !KEYWORDS.has(name);
}

/** Python normalises letters beyond ASCII and mangles two leading underscores, so such names are written as strings. */
export function isPlainName(name: string): boolean {
  return /^(?!__)[A-Za-z_]\w*$/.test(name) && !KEYWORDS.has(name);
}

/** A tool of such a name is only in `tools`. Most exceptions are known here by their endings. */
export function isBuiltIn(name: string): boolean {
  return BUILT_INS.has(name) || /^([A-Z]\w*)?(Error|Warning)$/.test(name);
}
