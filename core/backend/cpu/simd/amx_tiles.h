// What the routines on Intel's matrix unit share.
#pragma once

#include <immintrin.h>

#include "backend/cpu/simd/product.h"

namespace overpaint::cpu {
namespace {

constexpr int64_t kTileSide = 16;
constexpr int64_t kTileWords = kTileSide * kTileSide;
constexpr int64_t kPanelBytes = sizeof(PanelRow);

/// GCC's AMX intrinsics do not declare the memory that they read and write.
void order_memory() { asm volatile("" ::: "memory"); }

/// Sets up eight full tiles for its lifetime. LibTorch may set them up otherwise between two ops.
struct TileSetup {
  TileSetup() {
    struct {
      uint8_t palette = 1;
      uint8_t reserved[15] = {};
      uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    } config;
    asm volatile("ldtilecfg %0" : : "m"(config));
  }
  ~TileSetup() { _tile_release(); }
};

}  // namespace

}  // namespace overpaint::cpu
