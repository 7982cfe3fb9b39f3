#include "runtime/tiling.h"

#include <ATen/ops/arange.h>

#include "base/numbers.h"

namespace overpaint {

std::vector<int64_t> Tiling::starts() const {
  if (side == length) return {0};
  const int64_t gaps = divide_up(length - side, side - overlap);
  std::vector<int64_t> all(gaps + 1);
  for (int64_t index = 0; index <= gaps; ++index) all[index] = index * (length - side) / gaps;
  return all;
}

at::Tensor Tiling::weights(int64_t start, int64_t scale) const {
  const at::Tensor place = at::arange(side * scale).add(0.5).div(scale * overlap);
  const at::Tensor rising = place.mul(2).sub(0.5).clamp(1e-4, 1);
  return (start > 0 ? rising : rising.clamp_min(1))
      .mul(start + side < length ? rising.flip(0) : rising.clamp_min(1));
}

at::Tensor in_tiles(const at::Tensor& input, const Tiling& rows, const Tiling& columns, int64_t in,
                    int64_t out,
                    const std::function<at::Tensor(const at::Tensor&, TileCorner)>& network,
                    const TileProgress& begins) {
  const auto count = std::ssize(rows.starts()) * std::ssize(columns.starts());
  int64_t number = 0;
  at::Tensor sum;
  at::Tensor total_weight;
  for (const int64_t top : rows.starts()) {
    for (const int64_t left : columns.starts()) {
      const auto tile_of = [&](const at::Tensor& x, int64_t scale) {
        return x.narrow(1, top * scale, rows.side * scale)
            .narrow(2, left * scale, columns.side * scale);
      };
      if (begins) begins(++number, count);
      const at::Tensor tile = network(tile_of(input, in), {top, left});
      if (!sum.defined()) {
        sum = tile.new_zeros({tile.size(0), rows.length * out, columns.length * out, tile.size(3)});
        total_weight = tile.new_zeros({1, rows.length * out, columns.length * out, 1});
      }
      const at::Tensor weights =
          rows.weights(top, out).outer(columns.weights(left, out)).unsqueeze(2).to(tile.device());
      tile_of(sum, out).addcmul_(tile, weights);
      tile_of(total_weight, out).add_(weights);
    }
  }
  return sum.div_(total_weight);
}

}  // namespace overpaint
