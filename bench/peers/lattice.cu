// Lattice Boltzmann by hand: one kernel for each step, in a graph, with the buffers swapped.
//
//   nvcc -O3 -std=c++17 -arch=native -fmad=false lattice.cu -o lattice && ./lattice
//
// The push form collides a cell and writes to its neighbours. The pull form reads from the
// neighbours and then collides, so it starts with a bare collision and ends with bare streaming.
// Both give the bits that Braid gives.
#include "checksum.cuh"

constexpr float kOmega = 1.5f;

__device__ constexpr int cx(int q) { return q == 1 || q == 5 || q == 8 ? 1 : q == 3 || q == 6 || q == 7 ? -1 : 0; }
__device__ constexpr int cy(int q) { return q == 2 || q == 5 || q == 6 ? 1 : q == 4 || q == 7 || q == 8 ? -1 : 0; }
__device__ constexpr int opposite(int q) { return q == 0 ? 0 : q < 5 ? (q + 1) % 4 + 1 : (q - 3) % 4 + 5; }
__device__ constexpr float weight(int q) { return q == 0 ? 4.0 / 9 : q < 5 ? 1.0 / 9 : 1.0 / 36; }

// along returns c·(x, y) for direction q, without multiplying by zero.
__device__ float along(int q, float x, float y) {
  if (cx(q) == 0) return cy(q) == 0 ? 0 : cy(q) * y;
  return cy(q) == 0 ? cx(q) * x : cx(q) * x + cy(q) * y;
}

__device__ float equilibrium(int q, float density, float ux, float uy) {
  float cu = along(q, ux, uy);
  return weight(q) * density * (1 + 3 * cu + 4.5f * cu * cu - 1.5f * (ux * ux + uy * uy));
}

__global__ void start(float* f, bool* solid, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  int dy = y % 64 - 8, dx = x % 64 - 8;
  solid[y * n + x] = dy * dy + dx * dx < 36;
  for (int q = 0; q < 9; q++) f[(q * n + y) * n + x] = equilibrium(q, 1, 0.1f * y / n, 0.05f * x / n);
}

__device__ void collide(float (&cell)[9], bool solid) {
  float density = cell[0], ux = 0, uy = 0, after[9];
#pragma unroll
  for (int q = 1; q < 9; q++) {
    density += cell[q];
    if (cx(q)) ux += cx(q) * cell[q];
    if (cy(q)) uy += cy(q) * cell[q];
  }
  ux /= density;
  uy /= density;
#pragma unroll
  for (int q = 0; q < 9; q++)
    after[q] = solid ? cell[opposite(q)] : cell[q] + kOmega * (equilibrium(q, density, ux, uy) - cell[q]);
#pragma unroll
  for (int q = 0; q < 9; q++) cell[q] = after[q];
}

template <bool Pull, bool Collide, bool Push>
__global__ void step(float* __restrict__ to, const float* __restrict__ from, const bool* __restrict__ solid, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  int cols[3] = {x == 0 ? n - 1 : x - 1, x, x == n - 1 ? 0 : x + 1};
  int rows[3] = {y == 0 ? n - 1 : y - 1, y, y == n - 1 ? 0 : y + 1};
  float cell[9];
#pragma unroll
  for (int q = 0; q < 9; q++) cell[q] = from[(q * n + rows[1 - Pull * cy(q)]) * n + cols[1 - Pull * cx(q)]];
  if (Collide) collide(cell, solid[y * n + x]);
#pragma unroll
  for (int q = 0; q < 9; q++) to[(q * n + rows[1 + Push * cy(q)]) * n + cols[1 + Push * cx(q)]] = cell[q];
}

// bench needs a side that is a multiple of the block's threads.
void bench(int n, int steps, Checksum want) {
  size_t values = 9 * (size_t)n * n;
  float* f[2] = {alloc<float>(values), alloc<float>(values)};
  bool* solid = alloc<bool>(n * n);
  int threads = std::min(n, kThreads);
  dim3 blocks(n / threads, n);
  auto launch = [&](auto kernel, int number) { kernel<<<blocks, threads, 0, stream>>>(f[1 - number % 2], f[number % 2], solid, n); };
  auto report = [&](const char* form, cudaGraphExec_t graph, const float* result) {
    double us = medianMicros([&] { start<<<blocks, threads, 0, stream>>>(f[0], solid, n); },
                             [&] { CHECK(cudaGraphLaunch(graph, stream)); });
    expectChecksum(result, values * sizeof(float), want);
    printf("lattice n=%d %s checksum=%016llx us/step=%.2f\n", n, form, want, us / steps);
  };
  auto pushing = graphOf([&] {
    for (int i = 0; i < steps; i++) launch(step<false, true, true>, i);
  });
  auto pulling = graphOf([&] {
    launch(step<false, true, false>, 0);
    for (int i = 1; i < steps; i++) launch(step<true, true, false>, i);
    launch(step<true, false, false>, steps);
  });
  report("push", pushing, f[steps % 2]);
  report("pull", pulling, f[1 - steps % 2]);
}

int main() {
  CHECK(cudaStreamCreate(&stream));
  bench(4096, 100, 0x050714d49b6641a7);
  bench(128, 1000, 0x601c31d420e7a54e);
}
