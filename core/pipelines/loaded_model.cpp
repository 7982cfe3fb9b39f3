#include "pipelines/loaded_model.h"

#include "base/errors.h"

namespace overpaint {

LoadedModel::LoadedModel(std::shared_ptr<const Model> model, const Targets& targets,
                         Runtime& runtime, Role role)
    : model_(std::move(model)), targets_(targets), runtime_(runtime), role_(role) {}

std::vector<ComponentSpec> LoadedModel::components() const {
  const bool refines = role_ == Role::Refiner;
  std::vector<ComponentSpec> specs;
  for (size_t index = 0; const WeightSource& weights : model_->text_weights) {
    const std::string title =
        str(refines ? "refiner's " : "", index > 0 ? "second " : "", "text encoder");
    specs.push_back({text_component(index++), title, weights, targets_.text});
  }
  specs.push_back({refines ? "refiner" : "unet", refines ? "refiner" : "UNet", model_->unet_weights,
                   targets_.unet});
  if (refines || model_->vae_weights.tensors.empty()) return specs;
  specs.push_back({"vae_encoder", "VAE encoder", model_->vae_weights, targets_.vae});
  specs.push_back({"vae_decoder", "VAE decoder", model_->vae_weights, targets_.vae});
  return specs;
}

GraphKey LoadedModel::unet_key(int batch, Size size, int tokens) const {
  return {"unet", model_->unet_fingerprint, size, batch, tokens};
}

GraphKey LoadedModel::vae_key(const std::string& half, Size size) const {
  return {half, model_->vae_fingerprint, size};
}

bool LoadedModel::runs(const GraphKey& key) const {
  if (key.network == "unet") return key.architecture == model_->unet_fingerprint;
  return (key.network == "vae_encoder" || key.network == "vae_decoder") && role_ == Role::Base &&
         key.architecture == model_->vae_fingerprint;
}

const Target& LoadedModel::target_of(const GraphKey& key) const {
  return key.network == "unet" ? targets_.unet : targets_.vae;
}

std::shared_ptr<const Plan> LoadedModel::plan(const GraphKey& key, Observer& observer,
                                              Use use) const {
  const Backend& backend = runtime_.residency.backend(target_of(key));
  if (use == Use::Once) return std::make_shared<const Plan>(compile(build(key), backend));
  return runtime_.plans.get({key, name_of(architecture().family), [&] { return build(key); }},
                            backend, observer);
}

bool LoadedModel::fits(const GraphKey& key, Observer& observer) const {
  return runtime_.residency.fits(component_of(key), *plan(key, observer, Use::Once));
}

std::shared_ptr<Network> LoadedModel::network(const GraphKey& key, const Work& work,
                                              Use use) const {
  const StageMeter meter(work.stages, "load");
  return bind(component_of(key), plan(key, work.observer, use), work);
}

std::shared_ptr<Network> LoadedModel::text_encoder(size_t index, int clip_skip,
                                                   const Work& work) const {
  const StageMeter meter(work.stages, "load");
  Graph graph =
      clip_graph(architecture().text_encoders[index], architecture().readout(index, clip_skip));
  const Backend& backend = runtime_.residency.backend(targets_.text);
  return bind(text_component(index),
              std::make_shared<const Plan>(compile(std::move(graph), backend)), work);
}

void LoadedModel::load(const std::string& component, const Work& work) const {
  for (size_t index = 0; index < model_->text_weights.size(); ++index) {
    if (component == text_component(index)) text_encoder(index, 1, work);
  }
  // The smallest size that halves evenly at each level packs its weights as the usual sizes do.
  const int side = architecture().vae.reduction() << (architecture().unet.down.size() - 1);
  for (const GraphKey& key : {unet_key(1, {side, side}, 1), vae_key("vae_encoder", {side, side}),
                              vae_key("vae_decoder", {side, side})}) {
    if (runs(key) && component == component_of(key)) network(key, work, Use::Once);
  }
}

Graph LoadedModel::build(const GraphKey& key) const {
  const Architecture& model = architecture();
  if (key.network == "vae_encoder")
    return vae_encoder_graph(model.vae, key.size.height, key.size.width);
  const int height = key.size.height / model.vae.reduction();
  const int width = key.size.width / model.vae.reduction();
  if (key.network == "vae_decoder") return vae_decoder_graph(model.vae, height, width);
  return unet_graph(model.unet, model.unet_shape(key.batch, height, width, key.tokens));
}

std::string LoadedModel::component_of(const GraphKey& key) const {
  return role_ == Role::Refiner ? "refiner" : key.network;
}

std::string LoadedModel::text_component(size_t index) const {
  return str(role_ == Role::Refiner ? "refiner_" : "", "text_encoder", index > 0 ? "_2" : "");
}

std::shared_ptr<Network> LoadedModel::bind(const std::string& component,
                                           const std::shared_ptr<const Plan>& plan,
                                           const Work& work) const {
  Residency& residency = runtime_.residency;
  if (!residency.component(component).is_resident()) {
    work.observer.progress({"load", "the " + residency.title(component)});
  }
  return residency.bind(component, plan, work.stop());
}

void require_finite(const at::Tensor& values, const std::string& producer, const Target& target) {
  if (values.isfinite().all().item<bool>()) return;
  throw Error("The ", producer, " gave values that are not finite, so ",
              target.precision == Precision::Fp16 ? "run it in fp32 or bf16 rather than fp16."
                                                  : "its weights are probably damaged.");
}

}  // namespace overpaint
