// Hopper's warpgroup matrix instruction: four warps add a product of 64 rows, 16 channels and N
// columns to sums that they keep in registers. It runs in the background until it is waited for.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

namespace overpaint::cuda::hopper {

constexpr int kWgmmaRows = 64;
constexpr int kWgmmaChannels = 16;

/// A thread's share of 64 rows. Value 4g + 2h + e is in column 8g + 2(lane % 4) + e, and in row
/// 16 warp + 8h + lane / 4.
template <int kColumns>
using Sums = float[kColumns / 2];

/// Describes a swizzled matrix in shared memory. `chunk_bytes` is from one 64 columns of a
/// transposed matrix to the next.
__device__ inline uint64_t describe_matrix(uint32_t address, uint32_t chunk_bytes = 0) {
  constexpr uint64_t kEightRowBytes = 1024;
  constexpr uint64_t kSwizzle128 = 1;
  return (address & 0x3FFFF) >> 4 | chunk_bytes >> 4 << 16 | kEightRowBytes >> 4 << 32 |
         kSwizzle128 << 62;
}

/// The descriptor of the matrix that starts `bytes` later.
__device__ inline uint64_t advance(uint64_t matrix, int bytes) { return matrix + bytes / 16; }

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most kRunning of the committed groups are still running.
template <int kRunning>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kRunning) : "memory");
}

/// Keeps the compiler from moving other uses of the sums across a wait or a fence.
template <int kCount>
__device__ void pin(float (&sums)[kCount]) {
#pragma unroll
  for (int at = 0; at < kCount; ++at) asm volatile("" : "+f"(sums[at])::"memory");
}

// PTX names every register of the sums, and then the other operands by the numbers that follow.
// clang-format off
#define OVERPAINT_NAMES_40 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19"
#define OVERPAINT_NAMES_64 OVERPAINT_NAMES_40 \
  ", %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define OVERPAINT_NAMES_80 OVERPAINT_NAMES_64 \
  ", %32, %33, %34, %35, %36, %37, %38, %39"
#define OVERPAINT_NAMES_128 OVERPAINT_NAMES_80 \
  ", %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, " \
  "%58, %59, %60, %61, %62, %63"
#define OVERPAINT_NAMES_160 OVERPAINT_NAMES_128 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"
#define OVERPAINT_NAMES_256 OVERPAINT_NAMES_160 \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, " \
  "%98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, " \
  "%113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define OVERPAINT_8(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define OVERPAINT_16(i) OVERPAINT_8(i), OVERPAINT_8(i + 4)
#define OVERPAINT_32(i) OVERPAINT_16(i), OVERPAINT_16(i + 8)
#define OVERPAINT_64(i) OVERPAINT_32(i), OVERPAINT_32(i + 16)
#define OVERPAINT_SUMS_40 OVERPAINT_32(0), OVERPAINT_8(16)
#define OVERPAINT_SUMS_64 OVERPAINT_64(0)
#define OVERPAINT_SUMS_80 OVERPAINT_64(0), OVERPAINT_16(32)
#define OVERPAINT_SUMS_128 OVERPAINT_64(0), OVERPAINT_64(32)
#define OVERPAINT_SUMS_160 OVERPAINT_SUMS_128, OVERPAINT_32(64)
#define OVERPAINT_SUMS_256 OVERPAINT_SUMS_128, OVERPAINT_64(64), OVERPAINT_64(96)
#define OVERPAINT_WGMMA_AS(TYPE, N, OPERANDS, ...)                              \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." TYPE "." TYPE  \
               " {" OVERPAINT_NAMES_##N "}, " OPERANDS ";"                      \
               : OVERPAINT_SUMS_##N : __VA_ARGS__)
#define OVERPAINT_WGMMA(N, ...)                                                 \
  if constexpr (kColumns == N && std::is_same_v<T, __half>) {                   \
    OVERPAINT_WGMMA_AS("f16", N, __VA_ARGS__);                                  \
  } else if constexpr (kColumns == N) {                                         \
    OVERPAINT_WGMMA_AS("bf16", N, __VA_ARGS__);                                 \
  }
// clang-format on

/// sums += left * transposed right, both in shared memory. Without kAdd, the sums are replaced.
template <class T, int kColumns, bool kAdd = true>
__device__ void multiply_shared(Sums<kColumns>& sums, uint64_t left, uint64_t right) {
  static_assert(kColumns == 80 || kColumns == 128 || kColumns == 160 || kColumns == 256);
#define OVERPAINT_OPERANDS "l"(left), "l"(right), "n"(int{kAdd})
  OVERPAINT_WGMMA(80, "%40, %41, %42, 1, 1, 0, 0", OVERPAINT_OPERANDS)
  OVERPAINT_WGMMA(128, "%64, %65, %66, 1, 1, 0, 0", OVERPAINT_OPERANDS)
  OVERPAINT_WGMMA(160, "%80, %81, %82, 1, 1, 0, 0", OVERPAINT_OPERANDS)
  OVERPAINT_WGMMA(256, "%128, %129, %130, 1, 1, 0, 0", OVERPAINT_OPERANDS)
#undef OVERPAINT_OPERANDS
}

/// sums += left * right, where `left` is 16 columns of other sums, as pairs in four registers.
template <class T, int kColumns>
__device__ void multiply_registers(Sums<kColumns>& sums, const uint32_t* left, uint64_t right) {
  static_assert(kColumns == 40 || kColumns == 64 || kColumns == 80 || kColumns == 160);
#define OVERPAINT_OPERANDS "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "l"(right)
  OVERPAINT_WGMMA(40, "{%20, %21, %22, %23}, %24, 1, 1, 1, 1", OVERPAINT_OPERANDS)
  OVERPAINT_WGMMA(64, "{%32, %33, %34, %35}, %36, 1, 1, 1, 1", OVERPAINT_OPERANDS)
  OVERPAINT_WGMMA(80, "{%40, %41, %42, %43}, %44, 1, 1, 1, 1", OVERPAINT_OPERANDS)
  OVERPAINT_WGMMA(160, "{%80, %81, %82, %83}, %84, 1, 1, 1, 1", OVERPAINT_OPERANDS)
#undef OVERPAINT_OPERANDS
}

}  // namespace overpaint::cuda::hopper
