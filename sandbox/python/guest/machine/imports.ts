// WebAssembly can do nothing but compute and call its imports, so this list is all that Python can reach. Pyodide's
// bridge to JavaScript, dynamic linking, ctypes' calls, sockets and `system` are not on it.
import { ERRNO, type FunctionTable, type Import, type Imports } from './emscripten.js';

/** These work on linear memory, the in-memory files and the clock alone. */
const KEPT = new Set(
  `_abort_js __assert_fail environ_sizes_get environ_get emscripten_get_heap_max emscripten_resize_heap
  emscripten_runtime_keepalive_push emscripten_runtime_keepalive_pop _emscripten_runtime_keepalive_clear
  _emscripten_get_progname _Py_emscripten_runtime __call_sighandler
  clock_res_get clock_time_get emscripten_get_now _tzset_js _timegm_js _mktime_js _localtime_js _gmtime_js
  fd_close fd_read fd_write fd_pread fd_pwrite fd_seek fd_sync fd_fdstat_get __syscall_getuid32_js __syscall_umask_js`.split(
    /\s+/,
  ),
);
const KEPT_SYSTEM_CALLS = new Set(
  `openat faccessat chdir fchdir getcwd chmod fchmod fchmodat2 dup dup3 fcntl64 ioctl fdatasync fstat64 stat64 lstat64
  newfstatat statfs64 fstatfs64 ftruncate64 truncate64 getdents64 mkdirat readlinkat unlinkat rmdir renameat symlinkat
  utimensat`
    .split(/\s+/)
    .map((name) => `__syscall_${name}`),
);

const NAME_NOT_KNOWN = -2;

/** What the C library expects of an import that fails, so that Python raises an `OSError`. */
const REFUSALS: Record<string, number | null> = {
  _emscripten_system: -ERRNO.notSupported,
  _mmap_js: -ERRNO.notSupported,
  _munmap_js: 0,
  _setitimer_js: -ERRNO.notSupported,
  getaddrinfo: NAME_NOT_KNOWN,
  getnameinfo: NAME_NOT_KNOWN,
  getprotobyname: 0,
  _emscripten_lookup_name: 0,
  __hiwire_deduplicate_new: null,
  _dlopen_js: 0,
  _dlsym_js: 0,
  _try_fcntl64: 0,
  _try_shutdown: 0,
  _maybe_connect_async: null,
  _maybe_poll_async: null,
  _maybe_recvfrom_async: null,
  _maybe_sendto_async: null,
};

function refuse(name: string): Import {
  if (name in REFUSALS) return () => REFUSALS[name];
  if (name.startsWith('__syscall_')) return () => -ERRNO.notSupported;
  return () => {
    throw new Error(`Python called ${name}, which the sandbox does not have.`);
  };
}

/** Pyodide's imports, with all but the harmless ones replaced by refusals. */
export function confine(imports: Imports): Imports {
  const isKept = (name: string): boolean => KEPT.has(name) || KEPT_SYSTEM_CALLS.has(name);
  return Object.fromEntries(
    Object.entries(imports).map(([name, given]) => [name, isKept(name) ? given : refuse(name)]),
  );
}

/** Replaces an import by a function that is given the original first. */
export function wrap<Args extends unknown[]>(
  imports: Imports,
  name: string,
  around: (original: (...args: unknown[]) => number, ...args: Args) => number,
): void {
  const original = imports[name] as (...args: unknown[]) => number;
  imports[name] = ((...args: Args) => around(original, ...args)) as unknown as Import;
}

/**
 * Where V8 cannot test a function's type, as in Node 20, Python calls its C functions through JavaScript. Pyodide looks
 * each up in the table every time, which takes longer than most of them do.
 */
export function createTrampoline(table: () => FunctionTable): Import {
  const functions = new Map<number, ReturnType<FunctionTable['get']>>();
  return (index: number, first: number, second: number, third: number) => {
    let target = functions.get(index);
    if (!target) functions.set(index, (target = table().get(index)));
    return target(first, second, third);
  };
}
