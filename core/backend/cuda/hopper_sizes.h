// The sizes that the kernels for Hopper are compiled for.
#pragma once

#include <array>

namespace overpaint::cuda::hopper {

/// The part of a matrix product's result that a block of threads computes at a time.
struct Tile {
  int rows;
  int columns;
  /// The block's two warpgroups take whole tiles in turn, so that one's epilogue overlaps the
  /// other's products. Otherwise each takes half of the rows of every tile.
  bool ping_pong;
};

inline constexpr std::array kTiles{
    Tile{128, 160, false}, Tile{128, 256, false}, Tile{256, 160, false}, Tile{128, 128, false},
    Tile{128, 80, false},  Tile{128, 160, true},  Tile{128, 128, true},  Tile{64, 80, true},
    Tile{64, 160, true},   Tile{256, 128, false}, Tile{64, 256, true}};

inline constexpr std::array kHeadWidths{40, 64, 80, 160};

}  // namespace overpaint::cuda::hopper
