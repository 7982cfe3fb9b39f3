#include "pipelines/previewer.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/eye.h>

#include "pipelines/pixels.h"
#include "runtime/recovery.h"
#include "sampling/noise.h"

namespace overpaint {
namespace {

at::Tensor with_ones(const at::Tensor& latents) { return at::constant_pad_nd(latents, {0, 1}, 1); }

}  // namespace

void Previewer::fit(const LoadedModel& model, const JobContext& job) {
  const LatentFormat& format = model.latent_format();
  if (!format.needs_vae) {
    map_ = at::eye(4, 3);
    return vae_version_.reset();
  }
  const ManagedNetwork& decoder = model.network(NetworkRole::VaeDecoder);
  const size_t version = decoder.spec().weights.version();
  if (vae_version_ == version) return;
  // A chart of flat random patches is decoded, and their mean colours fitted by least squares.
  constexpr int kPatches = 5;
  constexpr int kPatchSide = 3;
  const at::Tensor patches = Noise(0, {1, kPatches, kPatches, format.channels}).draw();
  const at::Tensor chart =
      patches.repeat_interleave(kPatchSide, 1).repeat_interleave(kPatchSide, 2);

  const int side = kPatchSide * format.size_factor;
  at::Tensor pixels;
  until_it_fits(decoder, job, [&] {
    const Lease lease = decoder.bind({{kPatches * side, kPatches * side}}, job, Caching::Skip);
    const StageMeter meter(job.stages, "load");
    pixels = lease->run({{"latents", format.denormalise(chart)}}, job.stop()).at("pixels");
  });
  const at::Tensor colours = pixels.view({kPatches, side, kPatches, side, 3}).mean({1, 3});
  map_ = with_ones(patches).flatten(0, 2).pinverse().matmul(colours.flatten(0, 1));
  vae_version_ = version;
}

Picture Previewer::operator()(const at::Tensor& latents) const {
  return to_picture(with_ones(latents).matmul(map_));
}

}  // namespace overpaint
