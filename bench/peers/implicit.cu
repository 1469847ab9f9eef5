// The implicit solver by hand: time steps, Newton's method and conjugate gradient, all in one kernel.
//
//   nvcc -O3 -std=c++17 -arch=native implicit.cu -o implicit && ./implicit
//
// The persistent form is a cooperative kernel with a thread for each point. The block form is one
// block with several points for each thread, which only a problem this small allows.
// In both, a thread keeps its points in registers, and shares only the vector that a stencil reads.
#include <cooperative_groups.h>

#include <cmath>

#include "common.cuh"

namespace groups = cooperative_groups;

constexpr int kPoints = 2560, kSteps = 100;
constexpr double kTimeStep = 0.05, kCoupling = 5, kNewtonTolerance = 1e-20, kCGReduction = 1e-8;
constexpr int kMostNewtonSteps = 20, kMostCGSteps = 200;

// What peers/reference prints.
constexpr int kInner = 4455;
constexpr double kSquares = 1.687062537178e+03;

__device__ double warpSum(double v) {
  for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}

// A Team is the threads that solve the problem: one block, or a grid of them.
template <int Blocks, int Threads>
struct Team {
  static constexpr int kSize = Blocks * Threads, kWarps = kSize / 32;
  double* vector;    // kPoints values that neighbours read
  double* partials;  // where sums are gathered
  int set = 0;       // which part of partials the next sum uses

  __device__ int rank() { return blockIdx.x * Threads + threadIdx.x; }

  __device__ void sync() {
    if (Blocks == 1) __syncthreads();
    else groups::this_grid().sync();
  }

  // sum gives every thread the total of v, at the price of one barrier.
  __device__ double sum(double v) { return Blocks == 1 ? sumInBlock(v) : sumInGrid(v); }

  // sumInBlock uses two sets of a value for each warp, in turn.
  __device__ double sumInBlock(double v) {
    double* perWarp = partials + set * kWarps;
    set = 1 - set;
    v = warpSum(v);
    if (threadIdx.x % 32 == 0) perWarp[rank() / 32] = v;
    sync();
    v = 0;
#pragma unroll
    for (int first = 0; first < kWarps; first += 32)
      if (first + threadIdx.x % 32 < kWarps) v += perWarp[first + threadIdx.x % 32];
    return warpSum(v);
  }

  // sumInGrid uses three totals in turn, and clears the next while the warps add to this one.
  __device__ double sumInGrid(double v) {
    constexpr int kApart = 32;  // keeps the totals in different cache lines
    double* total = partials + kApart * set;
    set = set == 2 ? 0 : set + 1;
    if (rank() == 0) partials[kApart * set] = 0;
    v = warpSum(v);
    if (threadIdx.x % 32 == 0) atomicAdd(total, v);
    sync();
    return *total;
  }
};

// EACH visits a thread's points, but not the two ends. The point is i, and its place in the thread's arrays is k.
#define EACH _Pragma("unroll") for (int k = 0; k < kEach; k++) if (int i = team.rank() + k * team.kSize; i > 0 && i < kPoints - 1)

template <int Blocks, int Threads>
__global__ void __launch_bounds__(Threads, 1) solve(double* result, int* inner, double* scratch) {
  constexpr int kEach = kPoints / (Blocks * Threads);
  __shared__ double near[Blocks == 1 ? kPoints + 64 : 1];
  double* common = Blocks == 1 ? near : scratch;
  Team<Blocks, Threads> team{common, common + kPoints};
  double u[kEach], old[kEach], diagonal[kEach], delta[kEach], r[kEach], p[kEach], q[kEach];
  double leftEnd = result[0], rightEnd = result[kPoints - 1];
  int total = 0;

  // share shows a vector to the neighbours. A sum always lies between its last reader and the next call.
  auto share = [&](double (&v)[kEach]) {
    EACH team.vector[i] = v[k];
    team.sync();
  };
  auto setEnds = [&](double left, double right) {
    if (team.rank() == 0) team.vector[0] = left, team.vector[kPoints - 1] = right;
  };

  // A grid's barriers are dear, so it saves one in each step of conjugate gradient: it shares r,
  // at the barrier of a sum, and each thread repeats the update of p for its neighbours.
  constexpr bool kRecompute = Blocks > 1;
  double left[kEach], right[kEach];  // the neighbours' p

  if (team.rank() == 0) team.partials[0] = 0;
  EACH u[k] = result[i];
  for (int step = 0; step < kSteps; step++) {
    EACH old[k] = u[k];
    for (int newton = 0; newton < kMostNewtonSteps; newton++) {
      setEnds(leftEnd, rightEnd);
      share(u);
      double rr = 0;
      EACH {
        double laplacian = team.vector[i - 1] - 2 * u[k] + team.vector[i + 1];
        r[k] = old[k] - u[k] + kCoupling * laplacian + kTimeStep * (u[k] - u[k] * u[k] * u[k]);
        rr += r[k] * r[k];
      }
      rr = team.sum(rr);
      if (!(rr > kNewtonTolerance)) break;

      setEnds(0, 0);
      EACH diagonal[k] = 1 + 2 * kCoupling - kTimeStep * (1 - 3 * u[k] * u[k]), delta[k] = 0, p[k] = r[k];
      double goal = kCGReduction * rr;
      for (int cg = 0; rr > goal && cg < kMostCGSteps; cg++, total++) {
        if (!kRecompute || cg == 0) {
          share(p);
          EACH left[k] = team.vector[i - 1], right[k] = team.vector[i + 1];
        }
        double pq = 0, next = 0;
        EACH q[k] = diagonal[k] * p[k] - kCoupling * (left[k] + right[k]), pq += p[k] * q[k];
        double alpha = rr / team.sum(pq);
        EACH delta[k] += alpha * p[k], r[k] -= alpha * q[k], next += r[k] * r[k];
        if (kRecompute) {
          EACH team.vector[i] = r[k];
        }
        next = team.sum(next);
        double beta = next / rr;
        EACH p[k] = r[k] + beta * p[k];
        // After the last step, a faster thread may already be sharing u.
        if (kRecompute && next > goal && cg + 1 < kMostCGSteps) {
          EACH left[k] = team.vector[i - 1] + beta * left[k], right[k] = team.vector[i + 1] + beta * right[k];
        }
        rr = next;
      }
      EACH u[k] += delta[k];
    }
  }
  EACH result[i] = u[k];
  if (team.rank() == 0) *inner = total;
}

__global__ void start(double* u) {
  int i = blockIdx.x * kThreads + threadIdx.x;
  u[i] = uniform(i) - 0.5;
}

template <int Blocks, int Threads>
void bench(const char* form) {
  static_assert(kPoints % (Blocks * Threads) == 0);
  double *u = alloc<double>(kPoints), *scratch = alloc<double>(2 * kPoints);
  int* inner = alloc<int>(1);
  void* args[] = {&u, &inner, &scratch};
  double us = medianMicros([&] { start<<<kPoints / kThreads, kThreads, 0, stream>>>(u); }, [&] {
    CHECK(cudaLaunchCooperativeKernel((void*)solve<Blocks, Threads>, Blocks, Threads, args, 0, stream));
  });
  std::vector<double> host(kPoints);
  CHECK(cudaMemcpy(host.data(), u, kPoints * sizeof(double), cudaMemcpyDefault));
  double squares = 0;
  for (double v : host) squares += v * v;
  int steps = fetch(inner);
  if (!(fabs(squares / kSquares - 1) < 1e-9) || abs(steps - kInner) > kInner / 100) {
    fprintf(stderr, "inner=%d squares=%.12e, want %d and %.12e\n", steps, squares, kInner, kSquares);
    exit(1);
  }
  printf("implicit n=%d %s inner=%d squares=%.12e us/step=%.2f\n", kPoints, form, steps, squares, us / kSteps);
}

int main() {
  CHECK(cudaStreamCreate(&stream));
  bench<kPoints / kThreads, kThreads>("persistent");
  bench<1, kThreads>("block");
}
