"""PyTorch's kernels, and cuBLAS and cuFFT through it, on the workloads with inner loops and those of the library.

A time is the median of five runs of ten calls each, after one run to warm up. The
clock is the host's and stops when the GPU has finished, as it does for Braid.
"""

import statistics
import time
from collections.abc import Callable

import torch

CALLS = 10
RUNS = 5


def report(line: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(1 + RUNS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(CALLS):
            work()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    print(f"{line} torch ms={1e3 * statistics.median(seconds[1:]) / CALLS:.4f}", flush=True)


def uniform(*extents: int) -> torch.Tensor:
    return torch.rand(extents, device="cuda")


def rows_and_columns(n: int) -> None:
    matrix = uniform(n, n)
    report(f"rowsum-float32 n={n}", lambda: matrix.sum(dim=1))
    report(f"colsum-float32 n={n}", lambda: matrix.sum(dim=0))
    report(f"softmax-float32 n={n}", lambda: matrix.softmax(dim=1))


def matrix_times_vector(n: int) -> None:
    matrix, vector = uniform(n, n), uniform(n)
    report(f"gemv-float32 n={n}", lambda: torch.mv(matrix, vector))


def matrix_product(n: int, kind: str) -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    left, right = uniform(n, n).to(getattr(torch, kind)), uniform(n, n).to(getattr(torch, kind))
    report(f"gemm-{kind} n={n}", lambda: torch.mm(left, right))


def kmeans(n: int, dims: int, k: int) -> None:
    """One pass. It finds the distances by a matrix product, which takes fewer operations but rounds more."""
    points, centres = uniform(n, dims), uniform(k, dims)

    def one_pass() -> torch.Tensor:
        labels = torch.addmm(centres.square().sum(dim=1), points, centres.T, alpha=-2).argmin(dim=1)
        sums = torch.zeros_like(centres).index_add_(0, labels, points)
        return sums / torch.bincount(labels, minlength=k).unsqueeze(1)

    report(f"kmeans n={n} dims={dims} k={k}", one_pass)


def transpose(n: int) -> None:
    matrix = uniform(n, n)
    report(f"transpose-float32 n={n}", lambda: matrix.T.contiguous())


def top_k(rows: int, cols: int, k: int) -> None:
    matrix = torch.randn(rows, cols, device="cuda")
    report(f"topk-float32 rows={rows} cols={cols} k={k}", lambda: matrix.topk(k))


def fft(*shape: int) -> None:
    signal = torch.randn(shape, dtype=torch.complex64, device="cuda")
    report("fft-complex64 shape=" + "x".join(map(str, shape)), lambda: torch.fft.fftn(signal))


def fft_of_rows(rows: int, n: int) -> None:
    signal = torch.randn(rows, n, dtype=torch.complex64, device="cuda")
    report(f"fft-complex64 shape={n} batch={rows}", lambda: torch.fft.fft(signal))


rows_and_columns(16384)
matrix_times_vector(16384)
matrix_times_vector(768)
matrix_product(4096, "float32")
matrix_product(4096, "float64")
kmeans(1 << 20, 32, 256)
transpose(16384)
top_k(256, 1 << 20, 10)
fft(4096, 4096)
fft(256, 256, 256)
fft(1000, 1000)
for length in (4096, 1001, 1009):
    fft_of_rows(4096, length)
