// Loaded before the CLI, this makes its piped output pass for a small terminal that shows standard error too.
Object.assign(process.stdout, { isTTY: true, rows: 10, columns: 80, hasColors: () => false });
process.stderr.write = (...args) => process.stdout.write(...args);
