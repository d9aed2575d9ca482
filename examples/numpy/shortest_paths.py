"""All-pairs shortest paths, by squaring a matrix over (min, +) with a library that Systole compiled.

    systole compile minplus.sys -o libminplus.so
    python3 shortest_paths.py ./libminplus.so
"""
import ctypes
import sys

import numpy as np

MATRIX = np.ctypeslib.ndpointer(np.float32, ndim=2, flags="C_CONTIGUOUS")
minplus = ctypes.CDLL(sys.argv[1]).minplus
minplus.argtypes = [ctypes.c_int64, MATRIX, MATRIX, MATRIX]  # the param n, the inputs A and B, the output D


def shortest_paths(lengths: np.ndarray) -> np.ndarray:
    n = len(lengths)
    for _ in range((n - 1).bit_length()):
        squared = np.empty_like(lengths)
        if minplus(n, lengths, lengths, squared) != 0:
            raise MemoryError
        lengths = squared
    return lengths


roads = np.float32([[0, 3, np.inf, 7], [8, 0, 2, np.inf], [5, np.inf, 0, 1], [2, np.inf, np.inf, 0]])
print(shortest_paths(roads))
