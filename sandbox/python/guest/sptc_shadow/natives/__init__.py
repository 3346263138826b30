"""Models of the natives that the general rule of `runtime.calls` would get wrong. Each module registers its own."""

from . import caches, containers, core, iterators, tasks, threads, world

__all__ = ["caches", "containers", "core", "iterators", "tasks", "threads", "world"]
