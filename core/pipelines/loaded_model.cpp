#include "pipelines/loaded_model.h"

#include "base/errors.h"

namespace overpaint {

LoadedModel::LoadedModel(std::shared_ptr<const Model> model, const Target& target)
    : model_(std::move(model)), target_(target) {}

Network& LoadedModel::text_encoder(size_t index, int clip_skip, const Work& work) {
  const ClipReadout readout = architecture().readout(index, clip_skip);
  return prepare(
      index == 0 ? "text encoder" : "second text encoder", model_->text_weights[index],
      str(readout.layer_from_end),
      [&] { return clip_graph(architecture().text_encoders[index], readout); }, work);
}

Network& LoadedModel::unet(int64_t batch, Size size, const Work& work) {
  const UNetShape shape = architecture().unet_shape(batch, size.height, size.width);
  return prepare(
      "UNet", model_->unet_weights, str(batch, " of ", size.text()),
      [&] { return unet_graph(architecture().unet, shape); }, work);
}

Network& LoadedModel::vae_encoder(Size size, const Work& work) {
  const VaeConfig& vae = architecture().vae;
  const int64_t reduction = vae.reduction();
  return prepare(
      "VAE encoder", model_->vae_weights, size.text(),
      [&] { return vae_encoder_graph(vae, size.height * reduction, size.width * reduction); },
      work);
}

Network& LoadedModel::vae_decoder(Size size, const Work& work) {
  return prepare(
      "VAE decoder", model_->vae_weights, size.text(),
      [&] { return vae_decoder_graph(architecture().vae, size.height, size.width); }, work);
}

Network& LoadedModel::prepare(const std::string& component, const WeightSource& weights,
                              const std::string& key, const std::function<Graph()>& build,
                              const Work& work) {
  const StageMeter meter(work.stages, "load");
  if (!components_.contains(component)) {
    work.observer.progress({"load", "the " + component});
    Target target = target_;
    // SDXL's VAE overflows in fp16, and its config cannot be trusted to say so.
    if (&weights == &model_->vae_weights && target.precision == Precision::Fp16) {
      target.precision = Precision::Fp32;
    }
    components_.try_emplace(component, weights, target, arena_);
  }
  return components_.at(component).prepare(key, build, work.stop());
}

void require_finite(const at::Tensor& values, const std::string& producer, const Target& target) {
  if (values.isfinite().all().item<bool>()) return;
  throw Error("The ", producer, " gave values that are not finite, so ",
              target.precision == Precision::Fp16 ? "try --dtype fp32."
                                                  : "its weights are probably damaged.");
}

}  // namespace overpaint
