"""Pause the garbage collector while a big model becomes, or is built from, many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """The objects form no cycles, yet the collector would scan them again and again.

    On a tree of 100,000 nodes, pausing it cuts loading from 2.2 s to 1.5 s for YAML and from 2.0 s
    to 0.7 s for JSON, and writing Python from 1.2 s to 0.7 s. Loading 500 trees gains 0.3 s.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
