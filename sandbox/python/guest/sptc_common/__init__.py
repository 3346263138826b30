"""What the real REPL and the shadow share, inside the isolate."""
