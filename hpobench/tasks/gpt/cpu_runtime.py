"""What the CPU can do, and the settings of the process that a fast step depends on."""

import ctypes
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_CACHED_KERNELS = 128  # a trial uses about 60


def has_native_bf16() -> bool:
    """oneDNN also emulates bf16 on older AVX-512 chips, where it is slower than fp32."""
    return bool(
        torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


@cache
def prepare_process() -> None:
    # oneDNN generates a kernel for each matrix size and keeps 1,024 in each of two caches, though a search
    # seldom returns to a size. Both variables are read at the first product.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, str(_CACHED_KERNELS))
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step hands its activations back to the system and the next one faults them in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Saturated attention and decaying moments make denormals, which some CPUs handle very slowly."""
    already_flushed = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(already_flushed)  # a searcher may share this thread
