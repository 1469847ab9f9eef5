// FDTD by hand: one kernel for E and the source and one for H, unrolled into a graph.
//
//   nvcc -O3 -std=c++17 -arch=native -fmad=false fdtd.cu -o fdtd && ./fdtd
//
// It gives the bits that Braid gives.
#include "checksum.cuh"

struct Field {
  double *x, *y, *z;
};

struct Yee {
  Field e, h;
  double *ce, *ch;
  int n;
};

__global__ void start(Yee g) {
  int at = blockIdx.x * kThreads + threadIdx.x;
  g.e.x[at] = g.e.y[at] = g.h.x[at] = g.h.y[at] = g.h.z[at] = 0;
  g.e.z[at] = uniform(at);
  g.ce[at] = 0.5 - uniform(2 * at) / 4;
  g.ch[at] = 0.5 - uniform(2 * at + 1) / 4;
}

// Both kernels make all their loads before their first store, so that the loads overlap.

__global__ void updateE(Yee g, double current) {
  int n = g.n, i = blockIdx.z, j = blockIdx.y * blockDim.y + threadIdx.y, k = blockIdx.x * blockDim.x + threadIdx.x;
  if (min(i, min(j, k)) == 0 || max(i, max(j, k)) == n - 1) return;
  int at = (i * n + j) * n + k;
  Field h = g.h;
  double c = g.ce[at];
  double x = g.e.x[at] + c * ((h.z[at] - h.z[at - n]) - (h.y[at] - h.y[at - 1]));
  double y = g.e.y[at] + c * ((h.x[at] - h.x[at - 1]) - (h.z[at] - h.z[at - n * n]));
  double z = g.e.z[at] + c * ((h.y[at] - h.y[at - n * n]) - (h.x[at] - h.x[at - n]));
  if (i == n / 2 && j == n / 2 && k == n / 2) z += current;
  g.e.x[at] = x, g.e.y[at] = y, g.e.z[at] = z;
}

// updateH goes through the planes backwards, so that each kernel starts with what the other left in the cache.
__global__ void updateH(Yee g) {
  int n = g.n, i = n - 1 - blockIdx.z, j = blockIdx.y * blockDim.y + threadIdx.y, k = blockIdx.x * blockDim.x + threadIdx.x;
  if (max(i, max(j, k)) == n - 1) return;
  int at = (i * n + j) * n + k;
  Field e = g.e;
  double c = g.ch[at];
  double x = g.h.x[at] - c * ((e.z[at + n] - e.z[at]) - (e.y[at + 1] - e.y[at]));
  double y = g.h.y[at] - c * ((e.x[at + 1] - e.x[at]) - (e.z[at + n * n] - e.z[at]));
  double z = g.h.z[at] - c * ((e.y[at + n * n] - e.y[at]) - (e.x[at + n] - e.x[at]));
  g.h.x[at] = x, g.h.y[at] = y, g.h.z[at] = z;
}

double pulse(int step) {
  double t = (step - 30) / 10.0;
  volatile double square = t * t;  // keeps the host's compiler from fusing it with the addition
  return t / ((1 + square) * (1 + square));
}

// bench needs a side that is a power of two, from 16 up.
void bench(int n, int steps, Checksum want) {
  size_t cells = (size_t)n * n * n;
  double* all = alloc<double>(8 * cells);
  auto cube = [&](int number) { return all + number * cells; };
  Yee g{{cube(0), cube(1), cube(2)}, {cube(3), cube(4), cube(5)}, cube(6), cube(7), n};
  int across = std::min(n, kThreads);
  dim3 threads(across, kThreads / across), blocks(n / threads.x, n / threads.y, n);
  auto graph = graphOf([&] {
    for (int step = 0; step < steps; step++) {
      updateE<<<blocks, threads, 0, stream>>>(g, pulse(step));
      updateH<<<blocks, threads, 0, stream>>>(g);
    }
  });
  double us = medianMicros([&] { start<<<cells / kThreads, kThreads, 0, stream>>>(g); },
                           [&] { CHECK(cudaGraphLaunch(graph, stream)); });
  expectChecksum(all, 6 * cells * sizeof(double), want);
  printf("fdtd n=%d fused checksum=%016llx us/step=%.2f\n", n, want, us / steps);
}

int main() {
  CHECK(cudaStreamCreate(&stream));
  bench(256, 100, 0x04dce05c4b72c3de);
  bench(32, 1000, 0x071ad39744721516);
}
