#include "training/coder.h"

#include <c10/core/InferenceMode.h>

#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "nets/vae.h"
#include "pipelines/pixels.h"
#include "pipelines/tiled_vae.h"

namespace overpaint {
namespace {

/// Passes on notices, and keeps each picture's progress from hiding the job's.
class Quiet : public Observer {
 public:
  explicit Quiet(Observer& outer) : Observer(outer.stop()), outer_(outer) {}
  void notice(const std::string& text) override { outer_.notice(text); }

 private:
  Observer& outer_;
};

LoadedModel open_coder(std::string name, const Request& request, Runtime& runtime,
                       Observer& observer) {
  const Targets targets = choose_targets(request, observer);
  if (name == "v1") name = "stabilityai/sd-vae-ft-mse";
  if (name == "xl") {
    name = targets.vae.precision == Precision::Fp16 ? "madebyollin/sdxl-vae-fp16-fix"
                                                    : "stabilityai/sdxl-vae";
  }
  return {std::make_shared<const Model>(open_vae_alone(name, observer)), targets, runtime};
}

}  // namespace

Coder::Coder(const std::string& name, const Request& request, Observer& observer)
    : observer_(observer), model_(open_coder(name, request, runtime_, observer)) {
  runtime_.plans.choose_tuning(request);
  runtime_.residency.declare(model_.components());
}

std::string Coder::digest() const {
  const Graph encoder = vae_encoder_graph(config(), 64, 64);
  return sha256_text(model_.model().vae_weights.checksums(encoder.weights()));
}

at::Tensor Coder::encode(const Picture& picture) {
  const c10::InferenceMode inference;
  Quiet quiet(observer_);
  Stages stages;
  // The record of uses would otherwise grow with every picture.
  runtime_.plans.take_uses();
  return run_vae(model_, "vae_encoder", to_tensor(picture), picture.size, {}, {quiet, stages})
      .narrow(3, 0, config().latent_channels);
}

Picture Coder::decode(const at::Tensor& latents) {
  const c10::InferenceMode inference;
  Quiet quiet(observer_);
  Stages stages;
  const Size size{static_cast<int>(latents.size(2)) * config().reduction(),
                  static_cast<int>(latents.size(1)) * config().reduction()};
  return to_picture(run_vae(model_, "vae_decoder", latents, size, {}, {quiet, stages}));
}

}  // namespace overpaint
