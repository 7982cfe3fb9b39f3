#include "training/standalone_vae.h"

#include <c10/core/InferenceMode.h>

#include "base/strings.h"
#include "models/family.h"
#include "pipelines/tiled_vae.h"
#include "vision/pixels.h"

namespace overpaint {
namespace {

/// Passes on notices, and keeps each picture's progress from hiding the job's.
class NoticesOnly : public Observer {
 public:
  explicit NoticesOnly(Observer& outer) : Observer(outer.stop()), outer_(outer) {}
  void notice(const std::string& text) override { outer_.notice(text); }

 private:
  Observer& outer_;
};

LoadedModel load_vae(std::string name, const Request& request, Runtime& runtime,
                     Observer& observer) {
  const Targets targets = choose_targets(request, observer);
  if (name == "v1") name = "stabilityai/sd-vae-ft-mse";
  if (name == "xl") {
    name = targets.vae.precision == Precision::Fp16 ? "madebyollin/sdxl-vae-fp16-fix"
                                                    : "stabilityai/sdxl-vae";
  }
  return {open_vae_alone(name, observer), targets, runtime};
}

}  // namespace

StandaloneVae::StandaloneVae(const std::string& name, const Request& request, Observer& observer)
    : observer_(observer), model_(load_vae(name, request, runtime_, observer)) {
  runtime_.plans.choose_tuning(request);
  runtime_.declare(model_.networks());
}

std::string StandaloneVae::digest() const {
  const NetworkSpec& encoder = model_.network(NetworkRole::VaeEncoder).spec();
  return sha256_text(encoder.weights.checksums(encoder.build({{64, 64}}).weights()));
}

at::Tensor StandaloneVae::encode(const Picture& picture) {
  const c10::InferenceMode inference;
  NoticesOnly quiet(observer_);
  Stages stages;
  // Clear the plan cache's record of uses, which would otherwise grow with every picture.
  runtime_.plans.take_uses();
  return vae_encode(model_, to_tensor(picture), 0, {quiet, stages}).narrow(3, 0, format().channels);
}

Picture StandaloneVae::decode(const at::Tensor& latents) {
  const c10::InferenceMode inference;
  NoticesOnly quiet(observer_);
  Stages stages;
  return to_picture(vae_decode(model_, latents, 0, {quiet, stages}));
}

}  // namespace overpaint
