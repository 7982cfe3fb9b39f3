#include "pipelines/loaded_model.h"

namespace overpaint {

LoadedModel::LoadedModel(std::shared_ptr<const Model> model, const Targets& targets,
                         Runtime& runtime, Use use)
    : model_(std::move(model)) {
  for (NetworkSpec& spec : model_->networks()) {
    std::string component = spec.name;
    if (use != Use::Base) {
      if (spec.role == NetworkRole::VaeEncoder) continue;
      if (spec.role == NetworkRole::VaeDecoder && use == Use::Refiner) continue;
      const bool denoises = spec.role == NetworkRole::Denoiser;
      component = denoises ? "refiner" : "refiner_" + spec.name;
      spec.title = denoises ? "refiner" : "refiner's " + spec.title;
    }
    networks_.emplace_back(std::move(spec), component, model_->family, targets, runtime);
  }
}

std::vector<ManagedNetwork> LoadedModel::networks(NetworkRole role) const {
  std::vector<ManagedNetwork> found = networks_;
  std::erase_if(found, [&](const ManagedNetwork& each) { return each.spec().role != role; });
  return found;
}

const ManagedNetwork& LoadedModel::network(NetworkRole role) const {
  for (const ManagedNetwork& each : networks_) {
    if (each.spec().role == role) return each;
  }
  throw std::logic_error("The model has no network of the role that was asked for.");
}

std::vector<ManagedNetwork> LoadedModel::prompt_encoders() const {
  std::vector<ManagedNetwork> encoders = networks(NetworkRole::TextEncoder);
  std::ranges::move(networks(NetworkRole::VisionEncoder), std::back_inserter(encoders));
  return encoders;
}

}  // namespace overpaint
