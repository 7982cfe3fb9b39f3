// Tiles show seams because each is normalised by its own statistics. Here all tiles share the
// statistics of a mosaic of the whole picture, so they compute one function and agree where they
// meet.
#include "pipelines/tiled_vae.h"

#include <ATen/ops/tensor.h>

#include "runtime/recovery.h"
#include "runtime/tiling.h"

namespace overpaint {
namespace {

using at::Tensor;

/// Lengths here are in latents.
constexpr std::array kTileSides{128, 96, 64, 48, 32, 24};
/// Smaller tiles than these cost more than moving the denoiser off the GPU and back.
constexpr int kLeastSideWithDenoiser = 64;
constexpr int64_t kMosaicPatch = 8;

/// The indices along one axis that make up the mosaic: patches from evenly spread places.
Tensor mosaic(const Tiling& tiling, int64_t scale) {
  const auto [length, side, overlap] = tiling;
  const int64_t gaps = std::max<int64_t>(divide_up(side, kMosaicPatch) - 1, 1);
  std::vector<int64_t> indices(side * scale);
  for (int64_t at = 0; at < side * scale; ++at) {
    indices[at] = at + at / scale / kMosaicPatch * (length - side) / gaps * scale;
  }
  return at::tensor(indices);
}

struct VaeRun {
  const LoadedModel& model;
  const ManagedNetwork& network;
  const Tensor& input;
  const JobContext& job;
  bool decodes = network.spec().role == NetworkRole::VaeDecoder;
  int factor = model.latent_format().size_factor;
  /// How many of the input's values lie along one latent's side.
  int input_scale = decodes ? 1 : factor;
  int rows = static_cast<int>(input.size(1)) / input_scale;
  int columns = static_cast<int>(input.size(2)) / input_scale;
  int longest = std::max(rows, columns);

  GraphShape shape(int side) const {
    return {{std::min(columns, side) * factor, std::min(rows, side) * factor}};
  }

  /// The largest side from `least` to `most` that fits without evicting the component `keeping`.
  std::optional<int> largest_fitting(int least, int most, const std::string& keeping) const {
    const auto fits = [&](int side) {
      return network.fits(shape(side), job.observer, Offload::None, keeping);
    };
    if (most == longest && fits(longest)) return longest;
    for (const int side : kTileSides) {
      if (side >= least && side <= most && fits(side)) return side;
    }
    return std::nullopt;
  }

  /// The best side up to `most`, or the smallest if none fits.
  int fitting_side(int most) const {
    std::optional<int> side;
    if (network.target().device == Device::Cuda) {
      side = largest_fitting(kLeastSideWithDenoiser, most, model.denoiser().component());
    }
    return side ? *side : largest_fitting(0, most, "").value_or(kTileSides.back());
  }

  Tensor run_with_side(int side) const {
    const Lease lease = network.bind(shape(side), job);
    const StageMeter meter(job.stages, decodes ? "decode" : "encode");
    job.observer.progress({decodes ? "decode" : "encode"});
    const auto forward = [&](const Tensor& x, NormStatistics* statistics) {
      return lease->run({{decodes ? "latents" : "pixels", x}}, job.stop(), statistics)
          .begin()
          ->second;
    };
    if (side >= longest) return forward(input, nullptr);

    const Tiling down{rows, std::min(side, rows)};
    const Tiling across{columns, std::min(side, columns)};
    NormStatistics statistics;
    forward(input.index_select(1, mosaic(down, input_scale))
                .index_select(2, mosaic(across, input_scale)),
            &statistics);
    return in_tiles(
        input, down, across, input_scale, decodes ? factor : 1,
        [&](const Tensor& tile, TileCorner) { return forward(tile, &statistics); },
        [&](int64_t number, int64_t count) {
          job.observer.progress({decodes ? "decode" : "encode", "", number - 1, count});
        });
  }

  Tensor run(int tile) const {
    const std::string& title = network.spec().title;
    int side = tile > 0 ? std::max(tile / factor, kTileSides.back()) : fitting_side(longest);
    const auto report = [&](const char* cause) {
      job.observer.notice(
          str(cause, ", so the ", title, " runs in tiles of ", side * factor, " pixels."));
    };
    if (tile == 0 && side < longest) report("Memory is short");
    const auto shrink_tiles = [&] {
      const int in_use = std::min(side, longest);
      if (in_use <= kTileSides.back()) return false;
      side = fitting_side(std::min(64, in_use / 2));
      report("Memory ran out");
      return true;
    };
    const auto needed_bytes = [&] { return network.needed_bytes(shape(side), job.observer); };
    Tensor output;
    retry_wider({&network, 1}, job, [&] {
      until_it_fits(network, job, [&] { output = run_with_side(side); },
                    {shrink_tiles, needed_bytes});
      require_finite(output, title);
    });
    return output;
  }
};

}  // namespace

Tensor vae_encode(const LoadedModel& model, const Tensor& pixels, int tile, const JobContext& job) {
  return VaeRun{model, model.network(NetworkRole::VaeEncoder), pixels, job}.run(tile);
}

Tensor vae_decode(const LoadedModel& model, const Tensor& latents, int tile,
                  const JobContext& job) {
  if (model.latent_format().needs_vae)
    return VaeRun{model, model.network(NetworkRole::VaeDecoder), latents, job}.run(tile);
  // Clients expect every stage in the report.
  const StageMeter idle(job.stages, "decode");
  return latents;
}

}  // namespace overpaint
