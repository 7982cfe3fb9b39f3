// Tiles show seams because each is normalised by its own statistics. Here all share those of one
// survey tile, a mosaic of the whole picture, so they compute one function and agree where they
// meet.
#include "pipelines/tiled_vae.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "pipelines/recovery.h"

namespace overpaint {
namespace {

using at::Tensor;

/// Lengths here are in latents.
constexpr std::array kTileSides{128, 96, 64, 48, 32, 24};
constexpr int64_t kMosaicPatch = 8;

/// How tiles cover one axis.
struct Tiling {
  int64_t length;
  int64_t side;
  int64_t overlap = std::clamp<int64_t>(side / 4, 12, 16);

  std::vector<int64_t> starts() const {
    if (side == length) return {0};
    const int64_t gaps = divide_up(length - side, side - overlap);
    std::vector<int64_t> all(gaps + 1);
    for (int64_t index = 0; index <= gaps; ++index) all[index] = index * (length - side) / gaps;
    return all;
  }

  /// A tile's say in each output. Its outermost values, which saw padding, have almost none.
  Tensor weights(int64_t start, int64_t scale) const {
    const Tensor place = at::arange(side * scale).add(0.5).div(scale * overlap);
    const Tensor rising = place.mul(2).sub(0.5).clamp(1e-4, 1);
    return (start > 0 ? rising : rising.clamp_min(1))
        .mul(start + side < length ? rising.flip(0) : rising.clamp_min(1));
  }

  /// The inputs that make up the survey: patches from evenly spread places.
  Tensor mosaic(int64_t scale) const {
    const int64_t gaps = std::max<int64_t>(divide_up(side, kMosaicPatch) - 1, 1);
    std::vector<int64_t> indices(side * scale);
    for (int64_t at = 0; at < side * scale; ++at) {
      indices[at] = at + at / scale / kMosaicPatch * (length - side) / gaps * scale;
    }
    return at::tensor(indices);
  }
};

struct VaeRun {
  const LoadedModel& model;
  std::string half;
  const Tensor& input;
  Size size;
  const Work& work;
  bool decodes = half == "vae_decoder";
  int reduction = model.architecture().vae.reduction();
  int longest = std::max(size.width, size.height) / reduction;

  GraphKey key(int side) const {
    return model.vae_key(
        half, {std::min(size.width, side * reduction), std::min(size.height, side * reduction)});
  }

  /// The largest up to `most` that fits, or else the smallest.
  int fitting_side(int most) const {
    if (most == longest && model.fits(key(longest), work.observer)) return longest;
    for (const int side : kTileSides) {
      if (side <= most && model.fits(key(side), work.observer)) return side;
    }
    return kTileSides.back();
  }

  Tensor run(int side) const {
    const auto network = model.network(key(side), work);
    const StageMeter meter(work.stages, decodes ? "decode" : "encode");
    work.observer.progress({decodes ? "decode" : "encode"});
    return side >= longest ? through(*network, input, nullptr) : in_tiles(*network, side);
  }

  Tensor through(Network& network, const Tensor& x, NormStatistics* statistics) const {
    return network.run({{decodes ? "latents" : "pixels", x}}, work.stop(), statistics)
        .begin()
        ->second;
  }

  Tensor in_tiles(Network& network, int side) const {
    const Tiling rows{size.height / reduction, std::min(side, size.height / reduction)};
    const Tiling columns{size.width / reduction, std::min(side, size.width / reduction)};
    const int64_t in = decodes ? 1 : reduction;
    const int64_t out = decodes ? reduction : 1;
    NormStatistics statistics;
    const Tensor survey =
        input.index_select(1, rows.mosaic(in)).index_select(2, columns.mosaic(in));
    const int64_t channels = through(network, survey, &statistics).size(3);

    Tensor sum = at::zeros({1, rows.length * out, columns.length * out, channels});
    const Tensor say = at::zeros({1, rows.length * out, columns.length * out, 1});
    for (const int64_t top : rows.starts()) {
      for (const int64_t left : columns.starts()) {
        const auto tile_of = [&](const Tensor& x, int64_t scale) {
          return x.narrow(1, top * scale, rows.side * scale)
              .narrow(2, left * scale, columns.side * scale);
        };
        const Tensor weights =
            rows.weights(top, out).outer(columns.weights(left, out)).unsqueeze(2);
        tile_of(sum, out).addcmul_(through(network, tile_of(input, in), &statistics), weights);
        tile_of(say, out).add_(weights);
      }
    }
    return sum.div_(say);
  }
};

}  // namespace

Tensor run_vae(const LoadedModel& model, const std::string& half, const Tensor& input, Size size,
               std::optional<int> tile, const Work& work) {
  const VaeRun run{model, half, input, size, work};
  Residency& residency = model.runtime().residency;
  const auto tell = [&](const char* cause, int side) {
    work.observer.notice(str(cause, ", so the ", residency.title(half), " runs in tiles of ",
                             side * run.reduction, " pixels."));
  };
  int side =
      tile ? std::max(*tile / run.reduction, kTileSides.back()) : run.fitting_side(run.longest);
  if (!tile && side < run.longest) tell("Memory is short", side);
  const auto shrink_tiles = [&] {
    const int in_use = std::min(side, run.longest);
    if (in_use <= kTileSides.back()) return false;
    side = run.fitting_side(std::min(64, in_use / 2));
    tell("Memory ran out", side);
    return true;
  };
  const auto needed_bytes = [&] { return model.needed_bytes(run.key(side), work.observer); };
  Tensor output;
  retry_wider({&model}, Part::Vae, work, [&] {
    until_it_fits(model, half, work, [&] { output = run.run(side); }, {shrink_tiles, needed_bytes});
    require_finite(output, residency.title(half));
  });
  return output;
}

}  // namespace overpaint
