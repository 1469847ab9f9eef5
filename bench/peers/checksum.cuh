// The checksum of bench/checksum.go, by which a peer shows that it computes the same bits as Braid.
#pragma once

#include "common.cuh"

using Checksum = unsigned long long;

__global__ void addWords(const unsigned* words, size_t n, Checksum* total) {
  Checksum sum = 0;
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads) {
    Checksum mixed = (i << 32 | words[i]) * 0x9e3779b97f4a7c15;
    sum += mixed ^ mixed >> 32;
  }
  atomicAdd(total, sum);
}

// expectChecksum ends the program unless some bytes of device memory have a checksum.
void expectChecksum(const void* data, size_t bytes, Checksum want) {
  static Checksum* total = alloc<Checksum>(1);
  CHECK(cudaMemsetAsync(total, 0, sizeof *total, stream));
  addWords<<<512, kThreads, 0, stream>>>((const unsigned*)data, bytes / 4, total);
  CHECK(cudaStreamSynchronize(stream));
  Checksum got = fetch(total);
  if (got != want) {
    fprintf(stderr, "checksum=%016llx, want %016llx; was this compiled with -fmad=false?\n", got, want);
    exit(1);
  }
}
