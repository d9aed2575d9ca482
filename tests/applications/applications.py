"""Programs from other fields than the examples, each with data and with plain C loops to compare it with."""
import ctypes
import os
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

import numpy as np

HERE = Path(__file__).resolve().parent
SYSTOLE = Path(os.environ.get("SYSTOLE", HERE.parents[1] / "build/systole")).resolve()
rng = np.random.default_rng(1)


def reals(dtype: type, *shape: int) -> np.ndarray:
    return rng.uniform(-1, 1, shape).astype(dtype)


def wholes(dtype: type, least: int, most: int, *shape: int) -> np.ndarray:
    return rng.integers(least, most + 1, shape).astype(dtype)


@dataclass(frozen=True)
class Application:
    name: str
    test_sizes: tuple[int, ...]
    bench_sizes: tuple[int, ...]
    arrays: Callable[..., list[np.ndarray]]  # of the sizes: the inputs, then one with the output's type and shape

    @property
    def source(self) -> Path:
        return HERE / f"{self.name}.sys"


f32, f64, i32, u8 = np.float32, np.float64, np.int32, np.uint8
APPLICATIONS = [
    Application("attention", (67, 19), (512, 64), lambda n, d: [reals(f32, n, d) for _ in range(4)]),
    Application("autocorrelation", (1001, 5), (200_000, 10), lambda n, lags: [reals(f32, n), reals(f32, lags)]),
    Application("banded_alignment", (301, 37), (20_000, 128), lambda n, w: [*wholes(u8, 0, 3, 2, n), np.zeros((), i32)]),
    Application("biquad", (101, 19), (20_000, 64), lambda n, c: [*reals(f32, 2, n, c)]),
    Application("cascade", (101, 19), (20_000, 16), lambda n, c: [reals(f32, n, c), reals(f32, 4, 3) / 3, reals(f32, n, c)]),
    Application("cholesky", (131,), (700,), lambda n: [reals(f64, n, n) + 2 * n * np.eye(n), reals(f64, n, n)]),
    Application("clamped_blur", (13, 67), (700, 700), lambda n, m: [*reals(f32, 2, n, m)]),
    Application("crc32", (1001,), (1_000_000,), lambda n: [wholes(u8, 0, 255, n), np.zeros((), np.uint32)]),
    Application("erosion", (13, 131), (2000, 2000), lambda n, m: [*wholes(u8, 0, 255, 2, n, m)]),
    Application("fir_q15", (1001, 31), (200_000, 64), lambda n, m: [wholes(np.int16, -900, 900, m),
                                                                  wholes(np.int16, -32768, 32767, 2 * n + m - 2), np.zeros(n, np.int16)]),
    Application("floyd_warshall", (67,), (400,), lambda n: [*wholes(i32, 0, 1000, 2, n, n)]),
    Application("fluxes", (19,), (700,), lambda n: [reals(f64, n + 2, n + 2), reals(f64, n, n)]),
    Application("gemver", (131,), (1000,), lambda n: [reals(f64, n, n), *reals(f64, 7, n)]),
    Application("grayscale", (131,), (1_000_000,), lambda n: [wholes(u8, 0, 255, n, 3), np.zeros(n, u8)]),
    Application("jacobi", (67, 5), (400, 100), lambda n, _: [*reals(f32, 2, n + 2, n + 2)]),
    Application("max_pool", (3, 19), (64, 56), lambda c, n: [reals(f32, c, 2 * n, 2 * n), reals(f32, c, n, n)]),
    Application("nussinov", (67,), (400,), lambda n: [wholes(u8, 0, 3, n), np.zeros((), i32)]),
    Application("padded_conv", (5, 3, 9, 19), (32, 16, 56, 56), lambda f, c, h, w: [reals(f32, c, 2 * h, 2 * w), reals(f32, f, c, 3, 3),
                                                                                  reals(f32, f, h, w)]),
    Application("softmax", (13, 67), (1000, 1000), lambda n, m: [*reals(f32, 2, n, m)]),
    Application("state_space", (101,), (100_000,), lambda t: [reals(f64, 4, 4) / 4, *reals(f64, 2, 4), *reals(f64, 2, t)]),
    Application("viterbi", (41, 19, 4), (2000, 128, 4), lambda t, s, m: [reals(f32, s), reals(f32, s, s), reals(f32, m, s),
                                                                       wholes(u8, 0, m - 1, t), np.zeros((), f32)]),
]


def plain_loops(folder: Path, *flags: str) -> ctypes.CDLL:
    subprocess.run(["clang-19", *flags, "-shared", "-fPIC", HERE / "loops.c", "-o", folder / "loops.so", "-lm"], check=True)
    return ctypes.CDLL(str(folder / "loops.so"))


def compiled(application: Application, folder: Path) -> ctypes.CDLL:
    path = folder / f"{application.name}.so"
    subprocess.run([SYSTOLE, "compile", application.source, "--emit", "shared", "-o", path], check=True)
    return ctypes.CDLL(str(path))


def checked_calls(application: Application, sizes: tuple[int, ...], *libraries: ctypes.CDLL) -> list[Callable[[], int]]:
    """Each library's function, bound to the same inputs. Raises unless their outputs agree."""
    *inputs, model = application.arrays(*sizes)
    calls, outputs = [], [np.ones_like(model) for _ in libraries]
    for library, output in zip(libraries, outputs):
        pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in (*inputs, output)]
        calls.append(partial(getattr(library, application.name), *map(ctypes.c_int64, sizes), *pointers))
        calls[-1]()
    slack = 1000 * np.finfo(model.dtype).eps * np.abs(outputs[0]).max() if model.dtype.kind == "f" else 0
    for output in outputs[1:]:
        np.testing.assert_allclose(output, outputs[0], rtol=0, atol=slack, equal_nan=False, err_msg=application.name)
    return calls
