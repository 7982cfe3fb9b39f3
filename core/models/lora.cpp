#include "models/lora.h"

#include <ATen/core/Tensor.h>

#include "base/errors.h"
#include "models/locate.h"
#include "weights/dialects.h"
#include "weights/lora_delta.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

/// A network's layers, by each name that a LoRA may know them by.
struct Layers {
  WeightSource* weights = nullptr;
  std::map<std::string, std::string> by_alias = {};

  void add(std::string alias, std::string name) {
    if (!remove_suffix(alias, ".weight") || !remove_suffix(name, ".weight")) return;
    std::ranges::replace(alias, '.', '_');
    by_alias[alias] = name;
  }
};

std::map<LoraTarget, Layers> list_layers(Model& model) {
  std::map<LoraTarget, Layers> all{{LoraTarget::UNet, {&model.unet_weights}}};
  const auto networks = model.networks();
  if (networks.contains("text_encoder")) all[LoraTarget::FirstText] = {&model.text_weights.front()};
  if (networks.contains("text_encoder_2"))
    all[LoraTarget::SecondText] = {&model.text_weights.back()};
  for (auto& [target, layers] : all) {
    for (const auto& [name, tensor] : layers.weights->tensors) layers.add(name, name);
  }
  for (const auto& [name, original] : original_unet_names(model.unet_weights)) {
    all[LoraTarget::UNet].add(original, name);
  }
  return all;
}

/// Returns false if the change does not fit.
bool patch(WeightSource& weights, const std::string& name, const LoraLayer& layer, double strength,
           size_t version) {
  if (!weights.has(name) || !delta_fits(layer, weights.tensors[name].shape)) return false;
  if (strength == 0) return true;
  StoredTensor& tensor = weights.tensors[name];
  tensor.read = [read = tensor.read, shape = tensor.shape, layer, strength] {
    return with_delta(read().reshape(shape), layer, strength);
  };
  tensor.version = next_version(tensor.version, str(version, " ", exact_text(strength)));
  return true;
}

bool patch_layer(WeightSource& weights, const std::string& name, const LoraLayer& layer,
                 double strength, size_t version) {
  if (layer.has("diff_b")) {
    LoraLayer bias;
    bias.parts["diff"] = layer.parts.at("diff_b");
    if (!patch(weights, name + ".bias", bias, strength, version)) return false;
    if (layer.parts.size() == 1) return true;
  }
  return patch(weights, name + ".weight", layer, strength, version);
}

}  // namespace

WeightSource open_lora(const std::string& name, const Model& model, Observer& observer) {
  const Location location =
      locate(name, FileKind::Lora, observer, model.architecture.unet.context_width);
  const fs::path path = location.folder
                            ? location.folder->require(
                                  {"pytorch_lora_weights.safetensors", "adapter_model.safetensors",
                                   "pytorch_lora_weights.bin", "adapter_model.bin"})
                            : location.file;
  WeightSource file = open_weights_file(path);
  if (path.stem() == "adapter_model") {
    const fs::path settings = location.folder ? location.folder->require({"adapter_config.json"})
                                              : path.parent_path() / "adapter_config.json";
    file.metadata["lora_adapter_metadata"] = read_file(settings, 1'000'000);
  }
  require_kind(file, FileKind::Lora);
  return file;
}

void apply_lora(Model& model, const WeightSource& file, const LoraChoice& choice,
                Observer& observer) {
  const LoraFile lora = LoraFile::sort(file);
  const std::string family = name_of(model.architecture.family);
  if (const int64_t width = lora.context_width();
      width > 0 && width != model.architecture.unet.context_width) {
    throw InputError("The LoRA ", lora.origin, " is for ", family_of_context(width),
                     ", and the model is ", family, " with ", model.architecture.unet.context_width,
                     " text channels.");
  }

  std::map<LoraTarget, Layers> networks = list_layers(model);
  Texts unapplied = lora.strays;
  size_t applied = 0;
  for (const LoraLayer& layer : lora.layers) {
    const Layers& layers = networks[layer.target];
    if (!layers.by_alias.contains(layer.name)) {
      unapplied.push_back(layer.name);
      continue;
    }
    const std::string& name = layers.by_alias.at(layer.name);
    const double strength =
        layer.target == LoraTarget::UNet ? choice.unet_weight : choice.text_weight;
    if (!patch_layer(*layers.weights, name, layer, strength, lora.version)) {
      throw InputError("The LoRA ", lora.origin, " does not fit this ", family, " model at ", name,
                       ": it is for another model, or damaged.");
    }
    ++applied;
  }
  if (applied == 0) {
    throw InputError("The LoRA ", lora.origin, " matches no layer of this ", family, " model.");
  }
  for (const std::string& warning : file.warnings) observer.notice(warning);
  if (unapplied.empty()) return;
  observer.notice(str("The LoRA ", lora.origin, " changes ", counted(applied, "layer"),
                      ", and has ", unapplied.size(), " more that this model lacks, such as ",
                      unapplied.front(), "."));
}

}  // namespace overpaint
