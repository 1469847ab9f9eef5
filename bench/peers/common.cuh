// What the CUDA peers have in common: errors, memory and timing.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#define CHECK(call)                                                  \
  if (cudaError_t e = (call)) {                                      \
    fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorName(e)); \
    exit(1);                                                         \
  }

constexpr int kThreads = 256;
static cudaStream_t stream;

// medianMicros times run after reset, and leaves out one warm-up.
template <class Reset, class Run>
double medianMicros(Reset reset, Run run) {
  std::vector<double> times;
  for (int i = 0; i < 6; i++) {
    reset();
    CHECK(cudaStreamSynchronize(stream));
    auto start = std::chrono::steady_clock::now();
    run();
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(stream));
    std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    if (i > 0) times.push_back(took.count());
  }
  std::sort(times.begin(), times.end());
  return times[2];
}

// repeatedMicros times a short piece of work as a tenth of ten in a row.
template <class Run>
double repeatedMicros(Run run) {
  constexpr int kRepeats = 10;
  return medianMicros([] {}, [&] { for (int i = 0; i < kRepeats; i++) run(); }) / kRepeats;
}

template <class T>
T* alloc(size_t n) {
  T* p;
  CHECK(cudaMalloc(&p, n * sizeof(T)));
  return p;
}

template <class T>
T* upload(const std::vector<T>& host) {
  T* p = alloc<T>(host.size());
  CHECK(cudaMemcpy(p, host.data(), host.size() * sizeof(T), cudaMemcpyDefault));
  return p;
}

template <class T>
T fetch(const T* p) {
  T v;
  CHECK(cudaMemcpy(&v, p, sizeof v, cudaMemcpyDefault));
  return v;
}

// uniform returns a number from 0 up to 1 that looks random, as in bench/checksum.go.
__device__ inline double uniform(unsigned at) {
  unsigned mixed = at * 0x9e3779b1u;
  mixed = (mixed ^ mixed >> 15) * 0x85ebca6bu;
  return (mixed >> 16) / 65536.0;
}

// graphOf captures what launches puts on the stream.
template <class Launches>
cudaGraphExec_t graphOf(Launches launches) {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  launches();
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&exec, graph));
  return exec;
}
