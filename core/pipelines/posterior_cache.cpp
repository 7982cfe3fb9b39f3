#include "pipelines/posterior_cache.h"

#include "pipelines/tiled_vae.h"

namespace overpaint {

at::Tensor Posterior::sample(Noise& noise, Profile profile) const {
  const at::Tensor means = mean.expand(noise.shape().sizes());
  const bool is_random = deviation.defined() && profile == Profile::Diffusers;
  return is_random ? means.addcmul(deviation, noise.draw()) : means;
}

const Posterior& PosteriorCache::get(const LoadedModel& model, const InputPicture::Key& content,
                                     Size size, int vae_tile,
                                     const std::function<at::Tensor()>& pixels,
                                     const JobContext& job) {
  if (!model.latent_format().needs_vae) {
    key_.reset();
    return posterior_ = {pixels()};
  }
  const ManagedNetwork& encoder = model.network(NetworkRole::VaeEncoder);
  const std::tuple key(content, size, vae_tile, encoder.spec().weights.version(), encoder.target());
  if (key_ == key) return posterior_;
  const std::vector<at::Tensor> moments = vae_encode(model, pixels(), vae_tile, job).chunk(2, -1);
  key_ = key;
  if (!model.latent_format().samples_posterior) return posterior_ = {moments[0]};
  return posterior_ = {moments[0], moments[1].clamp(-30, 20).div(2).exp()};
}

}  // namespace overpaint
