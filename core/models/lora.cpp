#include "models/lora.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include "base/errors.h"
#include "models/few_steps.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "weights/lora_delta.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

/// How one LoRA changes a model.
struct LoraPatch {
  double strength = 1;
  /// Identifies the LoRA's file and the options that it is applied with.
  std::string identity;
  /// How many channels the latents have.
  int64_t latent_channels = 4;
};

/// An inpainting UNet takes a mask and a picture after the latents. A LoRA that was trained on an
/// ordinary model changes only the weights on the latents.
bool fits_latent_inputs(const std::string& name, Sizes shape, const LoraLayer& layer,
                        int64_t latent_channels) {
  if (name != "conv_in.weight" || shape.size() != 4 || shape[1] != 2 * latent_channels + 1) {
    return false;
  }
  shape[1] = latent_channels;
  return delta_fits(layer, shape);
}

/// Returns false if the change does not fit.
bool patch_tensor(WeightSource& weights, const std::string& name, const LoraLayer& layer,
                  const LoraPatch& patch) {
  if (!weights.has(name)) return false;
  StoredTensor& tensor = weights.tensors[name];
  const bool fits_whole = delta_fits(layer, tensor.shape);
  if (!fits_whole && !fits_latent_inputs(name, tensor.shape, layer, patch.latent_channels))
    return false;
  if (patch.strength == 0) return true;
  const auto quantised = fits_whole ? with_side_branch(tensor, layer, patch.strength) : nullptr;
  const StoredTensor before = tensor;
  tensor.read = [read = before.read, shape = tensor.shape, layer, patch, fits_whole] {
    at::Tensor weight = read().reshape(shape);
    if (fits_whole) return with_delta(weight, layer, patch.strength);
    const at::Tensor inputs = weight.narrow(1, 0, patch.latent_channels);
    inputs.copy_(with_delta(inputs.contiguous(), layer, patch.strength));
    return weight;
  };
  if (fits_whole && can_merge_on_gpu(layer)) {
    tensor.read.on_gpu = [before, layer, strength = patch.strength](const Upload& upload) {
      return with_delta(before.read_on_gpu(upload).reshape(before.shape),
                        layer_on_gpu(layer, upload), strength);
    };
  }
  tensor.read.quantised = quantised;
  tensor.version =
      next_version(tensor.version, str(patch.identity, " ", exact_text(patch.strength)));
  return true;
}

bool patch_layer(WeightSource& weights, const std::string& name, const LoraLayer& layer,
                 const LoraPatch& patch) {
  const auto patch_bias = [&](const char* part, double scale) {
    LoraLayer bias;
    bias.parts["diff"] = layer.parts.at(part);
    return patch_tensor(weights, name + ".bias", bias,
                        {patch.strength * scale, patch.identity, patch.latent_channels});
  };
  if (layer.has("diff_b")) {
    if (!patch_bias("diff_b", 1)) return false;
    if (layer.parts.size() == (layer.has("alpha") ? 2U : 1U)) return true;
  }
  if (!patch_tensor(weights, name + ".weight", layer, patch)) return false;
  // PEFT scales the bias of the upper factor as it does the product.
  return !layer.has("up_bias") || patch_bias("up_bias", delta_scale(layer));
}

StoredTensor joined_rows(const std::vector<StoredTensor>& parts) {
  StoredTensor whole{parts.front().shape, [parts] {
                       std::vector<at::Tensor> values(parts.size());
                       std::ranges::transform(parts, values.begin(), [](const StoredTensor& part) {
                         return part.read().reshape(part.shape);
                       });
                       return at::cat(values);
                     }};
  whole.shape.at(0) = 0;
  for (const StoredTensor& part : parts) {
    whole.shape[0] += part.shape.at(0);
    whole.version += part.version;
  }
  return whole;
}

/// Applies a change that was trained on a fused layer, such as "qkv", to the parts that we hold.
bool patch_fused_layer(WeightSource& weights, const Texts& names, const LoraLayer& layer,
                       const LoraPatch& patch) {
  std::vector<StoredTensor> parts;
  for (const std::string& name : names) parts.push_back(weights.tensors.at(name + ".weight"));
  WeightSource fused{.origin = weights.origin, .tensors = {{"fused.weight", joined_rows(parts)}}};
  const int64_t total = fused.tensors["fused.weight"].shape[0];
  if (!patch_layer(fused, "fused", layer, patch)) return false;

  for (int64_t first = 0; const std::string& name : names) {
    StoredTensor& part = weights.tensors.at(name + ".weight");
    const int64_t count = part.shape[0];
    // Where it can be, each part is patched by itself, so that it does not read the others.
    if (const std::optional<LoraLayer> own = rows_of(layer, first, count, total)) {
      patch_layer(weights, name, *own, patch);
    } else if (patch.strength != 0) {
      part = fused.tensors["fused.weight"].rows(first, count);
    }
    first += count;
  }
  return true;
}

/// A distilled LoRA at a low weight is used for its look, with the model's usual steps.
void take_few_step_defaults(Model& model, const WeightSource& file, const LoraChoice& choice,
                            Observer& observer) {
  constexpr double kMinWeight = 0.5;
  Capabilities& capabilities = model.capabilities;
  if (choice.unet_weight < kMinWeight || capabilities.embeds_guidance ||
      capabilities.has(Feature::Upscaling)) {
    return;
  }
  fs::path path = choice.name;
  // diffusers and PEFT give every LoRA's file the same name, so its folder's name counts.
  if (path.stem() == "pytorch_lora_weights" || path.stem() == "adapter_model" ||
      !path.has_filename()) {
    path = path.parent_path();
  }
  std::optional<FewSteps> few_steps = few_steps_of_lora(library_name(path));
  if (!few_steps) few_steps = few_steps_of_lora(file.note("ss_output_name"));
  if (!few_steps) return;
  Request& defaults = capabilities.defaults;
  defaults.steps = few_steps->steps;
  // Flow models keep their sampler and their schedule.
  if (!capabilities.has(Feature::LanguageModel)) {
    defaults.sampler = name_of(few_steps->sampler);
    defaults.schedule = "trailing";
  }
  if (!few_steps->keeps_guidance) defaults.guidance = 1 - capabilities.guidance_offset;
  observer.notice(str("The LoRA ", file.origin, " is named as a few-step one, so the defaults are ",
                      counted(few_steps->steps, "step"), ", guidance ", defaults.guidance.value(),
                      " and the ", defaults.sampler.value(), " sampler."));
}

size_t count_quantised(const Model& model) {
  size_t count = 0;
  for (const auto& [name, weights] : model.weights)
    count += std::ranges::count_if(
        weights.tensors, [](const auto& entry) { return entry.second.read.quantised != nullptr; });
  return count;
}

}  // namespace

WeightSource open_lora(const std::string& name, const Model& model, Observer& observer) {
  const Location location =
      locate(name, FileKind::Lora, observer, model.capabilities.context_width);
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
  LoraFile lora = LoraFile::sort(file);
  std::map<LoraTarget, LoraLayers> networks = model.lora_layers(lora);
  Texts unapplied;
  size_t applied = 0;
  const size_t quantised_before = count_quantised(model);
  for (LoraLayer& layer : lora.layers) {
    const LoraLayers& layers = networks[layer.target];
    if (!layers.by_alias.contains(layer.name)) {
      unapplied.push_back(layer.name);
      continue;
    }
    const Texts& names = layers.by_alias.at(layer.name);
    const double strength =
        layer.target == LoraTarget::UNet ? choice.unet_weight : choice.text_weight;
    layer.rank_limit = choice.rank_limit;
    const LoraPatch patch{strength, str(lora.version, " ", choice.rank_limit.value_or(0)),
                          model.latent_format.channels};
    WeightSource& weights = model.weights.at(layers.network);
    if (!(names.size() == 1 ? patch_layer(weights, names.front(), layer, patch)
                            : patch_fused_layer(weights, names, layer, patch))) {
      throw InputError("The LoRA ", lora.origin, " does not fit this ", model.family, " model at ",
                       names.front(), ": it is for another model, or damaged.");
    }
    ++applied;
  }
  if (applied == 0) {
    throw InputError("The LoRA ", lora.origin, " matches no layer of this ", model.family,
                     " model.");
  }
  for (const std::string& warning : file.warnings) observer.notice(warning);
  take_few_step_defaults(model, file, choice, observer);
  if (const size_t widened = quantised_before - count_quantised(model); widened > 0) {
    observer.notice(str(
        "The LoRA ", lora.origin, " is not of the plain kind, so it is merged into ",
        counted(widened, "quantised weight"), ", which then take the memory of unquantised ones."));
  }
  if (!lora.strays.empty()) {
    observer.notice(str("Ignored ", counted(lora.strays.size(), "tensor"), " of the LoRA ",
                        lora.origin, " that Overpaint cannot apply, such as ", lora.strays.front(),
                        "."));
  }
  if (unapplied.empty()) return;
  observer.notice(str("The LoRA ", lora.origin, " changes ", counted(applied, "layer"),
                      ", and has ", unapplied.size(), " more that this model lacks, such as ",
                      unapplied.front(), "."));
}

}  // namespace overpaint
