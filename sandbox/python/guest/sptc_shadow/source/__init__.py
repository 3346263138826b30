"""Reads a cell as it streams: where its statements close, and what the open one can be completed to."""
