"""Setting the process's allocators for large batches. The kernel clears every page that they give back and ask for."""

import atexit
import ctypes
import gc
import os

# glibc's options, from malloc.h.
TRIM_THRESHOLD, MMAP_THRESHOLD, ARENA_MAX = -1, -3, -8


def reuse_memory() -> None:
    """Threads hand batches to each other, so memory is reused best from one arena. Call it before Polars loads."""
    # A parent process that uses Polars passes on Polars' own value, so this one replaces any that is set.
    os.environ["_RJEM_MALLOC_CONF"] = "narenas:1,dirty_decay_ms:1000,muzzy_decay_ms:0,oversize_threshold:0"
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        for option, value in ((ARENA_MAX, 1), (MMAP_THRESHOLD, 32 << 20), (TRIM_THRESHOLD, 64 << 20)):
            mallopt(option, value)
    # Start-up makes many objects and little garbage, and at exit none needs collecting.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
