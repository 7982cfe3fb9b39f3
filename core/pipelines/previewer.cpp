#include "pipelines/previewer.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/eye.h>

#include "runtime/recovery.h"
#include "sampling/noise.h"
#include "vision/pixels.h"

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
  // There are four patches for each unknown, and each is 16 to 24 pixels wide.
  const auto count = std::max<int64_t>(5, std::lround(2 * std::sqrt(format.channels + 1)));
  const int patch_side = format.size_factor > 8 ? 1 : 3;
  const at::Tensor patches = Noise(0, {1, count, count, format.channels}).draw();
  const at::Tensor chart =
      patches.repeat_interleave(patch_side, 1).repeat_interleave(patch_side, 2);

  const int side = patch_side * format.size_factor;
  const int chart_side = static_cast<int>(count) * side;
  at::Tensor pixels;
  until_it_fits(decoder, job, [&] {
    const Lease lease = decoder.bind({{chart_side, chart_side}}, job, Caching::Skip);
    const StageMeter meter(job.stages, "load");
    pixels = lease->run({{"latents", format.denormalise(chart)}}, job.stop()).at("pixels");
  });
  const at::Tensor colours =
      pixels.narrow(3, 0, 3).view({count, side, count, side, 3}).mean({1, 3});
  map_ = with_ones(patches).flatten(0, 2).pinverse().matmul(colours.flatten(0, 1));
  vae_version_ = version;
}

Previewer::Show Previewer::prepare(const LoadedModel& model, const ManagedNetwork* decoder,
                                   Size size, const JobContext& job) {
  // A larger picture would cost as much as the step, and its latents are sharp enough.
  constexpr int64_t kLargestArea = int64_t{1280} * 1280;
  if (!decoder || size.area() > kLargestArea ||
      !decoder->fits({size}, job.observer, Offload::None, model.denoiser().component())) {
    fit(model, job);
    return [this](const at::Tensor& latents) {
      return to_picture(with_ones(latents.cpu()).matmul(map_));
    };
  }
  return [lease = decoder->bind({size}, job), &job](const at::Tensor& latents) {
    const at::Tensor pixels =
        lease->run({{"latents", latents.div(3).tanh_().mul_(3)}}, job.stop()).at("pixels");
    return to_picture(pixels.mul_(2).sub_(1));
  };
}

}  // namespace overpaint
