#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace overpaint {

/// How tiles cover one axis. Lengths are in latents.
struct Tiling {
  int64_t length;
  int64_t side;
  int64_t overlap = std::clamp<int64_t>(side / 4, 12, 16);

  std::vector<int64_t> starts() const;
  /// The blending weight of each of a tile's outputs. The outermost ones saw padding, so their
  /// weight is almost zero.
  at::Tensor weights(int64_t start, int64_t scale) const;
};

/// A tile's top and left, in latents.
using TileCorner = std::pair<int64_t, int64_t>;

/// Is told that a tile begins: its number, counted from 1, and how many there are.
using TileProgress = std::function<void(int64_t number, int64_t count)>;

/// Runs `network` on each tile of NHWC values, and blends the results. `in` and `out` are how many
/// input and output values there are along one latent's side.
at::Tensor in_tiles(const at::Tensor& input, const Tiling& rows, const Tiling& columns, int64_t in,
                    int64_t out,
                    const std::function<at::Tensor(const at::Tensor&, TileCorner)>& network,
                    const TileProgress& begins = {});

}  // namespace overpaint
