"""sptc as the REPL of an agent framework. Each module needs its framework, which is an extra of the same name."""
