// How tiles reach shared memory on Hopper: one thread asks the tensor memory accelerator (TMA) for
// them, and barriers in shared memory say when a stage of the pipeline is full, or empty again.
// Addresses in shared memory are 32-bit numbers, as PTX takes them.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace overpaint::cuda::hopper {

constexpr int kWarpgroup = 128;
/// A row of a tile in shared memory is 64 channels, in the TMA's 128-byte swizzle.
constexpr int kRowBytes = 128;

__device__ inline uint32_t shared_memory() {
  extern __shared__ __align__(1024) unsigned char memory[];
  return static_cast<uint32_t>(__cvta_generic_to_shared(memory));
}

/// An mbarrier. A phase ends when all arrivals, and all bytes that were expected, have come.
struct Barrier {
  static constexpr int kBytes = 8;

  uint32_t address;

  __device__ void initialise(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals));
  }

  __device__ void arrive_and_expect(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }

  __device__ void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }

  /// Arrives at the barrier of the same address in a block of the cluster.
  __device__ void arrive_in(uint32_t block) const {
    asm volatile(
        "{ .reg .b32 remote;\n"
        "mapa.shared::cluster.u32 remote, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(address),
        "r"(block)
        : "memory");
  }

  /// Waits for the end of `phase`, counted from 0. Waiting for phase -1 returns at once.
  __device__ void wait(int phase) const {
    asm volatile(
        "{ .reg .pred ended;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
        "@!ended bra again; }" ::"r"(address),
        "r"(phase & 1)
        : "memory");
  }
};

/// Makes barriers that were just initialised visible to the TMA and the cluster.
__device__ inline void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;" ::: "memory");
}

/// Warpgroups take turns at the tensor cores through named barriers, of which 0 is __syncthreads.
__device__ inline void wait_for_turn(int warpgroup) {
  asm volatile("bar.sync %0, %1;" ::"r"(warpgroup + 1), "n"(2 * kWarpgroup) : "memory");
}

__device__ inline void give_turn_to(int warpgroup) {
  asm volatile("bar.arrive %0, %1;" ::"r"(warpgroup + 1), "n"(2 * kWarpgroup) : "memory");
}

/// The warpgroup that only loads hands most of its registers to those that compute.
template <int kRegisters>
__device__ void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
__device__ void take_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

/// The calling thread's warpgroup, in a form that the compiler knows to be equal across a warp.
__device__ inline int warpgroup_index() {
  return __shfl_sync(~0U, static_cast<int>(threadIdx.x) / kWarpgroup, 0);
}

__device__ inline void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

/// The loads take their coordinates innermost first, and give zeros outside the tensor.
__device__ inline void load_rows(uint32_t to, const CUtensorMap& map, Barrier full, int channel,
                                 int row) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4}], [%2];" ::"r"(to),
      "l"(&map), "r"(full.address), "r"(channel), "r"(row)
      : "memory");
}

/// Loads into both blocks of a cluster of two.
__device__ inline void load_rows_for_pair(uint32_t to, const CUtensorMap& map, Barrier full,
                                          int channel, int row) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%3, %4}], [%2], %5;" ::"r"(to),
      "l"(&map), "r"(full.address), "r"(channel), "r"(row), "h"(uint16_t{0b11})
      : "memory");
}

/// Loads one tap of successive windows, from the window whose corner is at (x, y) of an entry.
__device__ inline void load_taps(uint32_t to, const CUtensorMap& map, Barrier full, int channel,
                                 int x, int y, int entry, int tap_x, int tap_y) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8};" ::"r"(to),
      "l"(&map), "r"(full.address), "r"(channel), "r"(x), "r"(y), "r"(entry),
      "h"(static_cast<uint16_t>(tap_x)), "h"(static_cast<uint16_t>(tap_y))
      : "memory");
}

__device__ inline void load_tokens(uint32_t to, const CUtensorMap& map, Barrier full, int channel,
                                   int head, int token, int entry) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6}], [%2];" ::"r"(to),
      "l"(&map), "r"(full.address), "r"(channel), "r"(head), "r"(token), "r"(entry)
      : "memory");
}

}  // namespace overpaint::cuda::hopper
