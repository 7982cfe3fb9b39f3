#include "backend/cuda/tiles.h"

#include "base/numbers.h"

namespace overpaint::cuda::hopper {
namespace {

/// A convolution as a matrix product. An upsampling is four of them.
struct ProductSize {
  int64_t rows;
  int64_t columns;
  int64_t steps;
  int64_t phases;
  bool gated;

  int64_t tiles(const Tiling& tiling) const {
    const Tile tile = kTiles[tiling.tile];
    return round_up(divide_up(rows, tile.rows), tiling.paired ? 2 : 1) *
           divide_up(columns, tile.columns) * phases;
  }
};

/// A step takes as long as its products or its loads, and a ping-pong tile hides its epilogue. The
/// rates are rough ones from the H100's data sheet, which only have to rank the tilings.
double estimate_microseconds(const ProductSize& size, const Tiling& tiling, int multiprocessors) {
  const Tile tile = kTiles[tiling.tile];
  const double area = tile.rows * tile.columns;
  const double loaded = tile.rows + tile.columns * (tiling.paired ? 0.5 : 1);
  const double step = std::max(area / 54000, loaded / 600);
  const double products = step * static_cast<double>(divide_up(size.steps, tiling.splits));
  const double epilogue = area / (size.gated ? 12000 : 20000) * (tile.ping_pong ? 2 : 1);
  const auto waves =
      static_cast<double>(divide_up(size.tiles(tiling) * tiling.splits, multiprocessors));
  const double each = tile.ping_pong ? std::max(products, epilogue) : products + epilogue;
  const auto partials = static_cast<double>(size.rows * size.columns * size.phases * tiling.splits);
  return products + epilogue + (waves - 1) * each + (tiling.paired ? 0.5 : 0) +
         (tiling.splits > 1 ? 2 + partials / 700000 : 0);
}

}  // namespace

bool can_convolve(const op::Conv& conv) {
  const bool gated = conv.activation == Activation::Geglu;
  return (gated || conv.activation == Activation::None) && (conv.kernel == 3 || conv.stride == 1) &&
         !(gated && conv.upsample) && conv.weight.shape[0] % (gated ? 16 : 8) == 0 &&
         conv.weight.shape[1] % 8 == 0;
}

std::vector<Tiling> rank_tilings(const op::Conv& conv, const Shape& result, int multiprocessors) {
  const int64_t phases = conv.upsample ? 4 : 1;
  const int64_t taps = conv.upsample ? 4 : conv.kernel * conv.kernel;
  const ProductSize size{result.rows() / phases, conv.weight.shape[0],
                         divide_up(conv.weight.shape[1], kStepChannels) * taps, phases,
                         conv.activation == Activation::Geglu};
  std::vector<Tiling> tilings;
  for (int tile = 0; tile < std::ssize(kTiles); ++tile) {
    for (const bool paired : {false, true}) {
      const Tiling whole{tile, paired};
      tilings.push_back(whole);
      // GEGLU needs whole sums, and a split of under four steps does not fill the pipeline.
      const int64_t splits = std::min(multiprocessors / size.tiles(whole), size.steps / 4);
      if (splits > 1 && !size.gated) tilings.push_back({tile, paired, static_cast<int>(splits)});
    }
  }
  std::ranges::stable_sort(tilings, {}, [&](const Tiling& tiling) {
    return estimate_microseconds(size, tiling, multiprocessors);
  });
  return tilings;
}

}  // namespace overpaint::cuda::hopper
