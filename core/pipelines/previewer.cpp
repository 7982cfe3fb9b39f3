#include "pipelines/previewer.h"

#include <ATen/ops/constant_pad_nd.h>

#include "pipelines/pixels.h"
#include "pipelines/recovery.h"
#include "sampling/noise.h"

namespace overpaint {
namespace {

at::Tensor with_ones(const at::Tensor& latents) { return at::constant_pad_nd(latents, {0, 1}, 1); }

}  // namespace

void Previewer::fit(const LoadedModel& model, const Work& work) {
  if (vae_version_ == model.model().vae_weights.version()) return;
  // A chart of flat random patches is decoded, and their mean colours fitted by least squares.
  constexpr int kPatches = 5;
  constexpr int kPatchSide = 3;
  const VaeConfig& vae = model.architecture().vae;
  const at::Tensor patches = Noise(0, {1, kPatches, kPatches, vae.latent_channels}).draw();
  const at::Tensor chart =
      patches.repeat_interleave(kPatchSide, 1).repeat_interleave(kPatchSide, 2);

  const int side = kPatchSide * vae.reduction();
  const GraphKey key = model.vae_key("vae_decoder", {kPatches * side, kPatches * side});
  at::Tensor pixels;
  until_it_fits(model, model.component_of(key), work, [&] {
    const auto decoder = model.network(key, work, LoadedModel::Use::Once);
    const StageMeter meter(work.stages, "load");
    pixels = decoder->run({{"latents", chart.div(vae.scaling_factor)}}, work.stop()).at("pixels");
  });
  const at::Tensor colours = pixels.view({kPatches, side, kPatches, side, 3}).mean({1, 3});
  map_ = with_ones(patches).flatten(0, 2).pinverse().matmul(colours.flatten(0, 1));
  vae_version_ = model.model().vae_weights.version();
}

Picture Previewer::operator()(const at::Tensor& latents) const {
  return to_picture(with_ones(latents).matmul(map_));
}

}  // namespace overpaint
