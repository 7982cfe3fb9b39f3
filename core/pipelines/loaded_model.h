#pragma once

#include "models/model.h"
#include "runtime/component.h"
#include "runtime/stages.h"

namespace overpaint {

/// What a piece of work reports to, and is charged to.
struct Work {
  Observer& observer;
  Stages& stages;

  const std::stop_token& stop() const { return observer.stop(); }
};

/// A model's networks on one target. Each is read and compiled when it is first asked for, in the
/// stage "load". Sizes are those of the latents.
class LoadedModel {
 public:
  LoadedModel(std::shared_ptr<const Model> model, const Target& target);

  const Model& model() const { return *model_; }
  const Architecture& architecture() const { return model_->architecture; }
  const Target& target() const { return target_; }

  Network& text_encoder(size_t index, int clip_skip, const Work& work);
  Network& unet(int64_t batch, Size size, const Work& work);
  Network& vae_encoder(Size size, const Work& work);
  Network& vae_decoder(Size size, const Work& work);

 private:
  Network& prepare(const std::string& component, const WeightSource& weights,
                   const std::string& key, const std::function<Graph()>& build, const Work& work);

  std::shared_ptr<const Model> model_;
  Target target_;
  Arena arena_;
  std::map<std::string, Component> components_;
};

/// Throws unless every value is finite, so that a failure never becomes a black picture.
void require_finite(const at::Tensor& values, const std::string& producer, const Target& target);

}  // namespace overpaint
