#include "weights/lora_file.h"

#include <algorithm>

#include "base/config.h"
#include "base/errors.h"
#include "weights/lora_delta.h"

namespace overpaint {
namespace {

/// Takes the ending off `name`, and gives the role that it stands for; empty if there is none.
std::string take_role(std::string& name) {
  static const std::vector<std::pair<std::string, std::string>> endings = {
      {".lora_down", "down"},
      {".lora_up", "up"},
      {".lora_mid", "mid"},
      {".lora_A", "down"},
      {".lora_B", "up"},
      {"_lora.down", "down"},
      {"_lora.up", "up"},
      {".lora.down", "down"},
      {".lora.up", "up"},
      {".lora_linear_layer.down", "down"},
      {".lora_linear_layer.up", "up"},
      {".lora_magnitude_vector", "magnitude"},
      {".w_norm", "diff"},
      {".b_norm", "diff_b"}};
  remove_suffix(name, ".weight");
  remove_suffix(name, ".default");
  remove_suffix(name, ".default_0");
  for (const auto& [ending, role] : endings) {
    if (remove_suffix(name, ending)) return role;
  }
  for (const std::string role :
       {"alpha", "dora_scale", "diff", "diff_b", "hada_w1_a", "hada_w1_b", "hada_w2_a", "hada_w2_b",
        "hada_t1", "hada_t2", "lokr_w1", "lokr_w1_a", "lokr_w1_b", "lokr_w2", "lokr_w2_a",
        "lokr_w2_b", "lokr_t2"}) {
    if (remove_suffix(name, "." + role)) return role;
  }
  return "";
}

LoraLayer name_layer(std::string name) {
  using enum LoraTarget;
  static const std::vector<std::pair<std::string, LoraTarget>> owners = {
      {"unet_", UNet},
      {"diffusion_model_", UNet},
      {"te_", FirstText},
      {"te1_", FirstText},
      {"te2_", SecondText},
      {"text_encoder_2_", SecondText},
      {"text_encoder_", FirstText}};
  std::ranges::replace(name, '.', '_');
  for (const char* tool : {"lora_", "lycoris_", "base_model_model_"}) remove_prefix(name, tool);
  LoraLayer layer;
  for (const auto& [prefix, target] : owners) {
    if (!remove_prefix(name, prefix)) continue;
    layer.target = target;
    break;
  }
  remove_prefix(name, "text_model_");
  if (name.starts_with("encoder_layers_")) layer.target = std::max(layer.target, FirstText);
  // Older diffusers put its layers in the attention's processor, under the UNet's names.
  replace_first(name, "_processor_", "_");
  if (replace_first(name, "self_attn_to_", "self_attn_")) name += "_proj";
  if (name.ends_with("_to_out")) name += "_0";
  layer.name = name;
  return layer;
}

/// diffusers keeps PEFT's settings in the metadata, under each network's name.
void read_peft_settings(const Config& settings, LoraLayer& layer) {
  const std::string owner =
      std::array{"unet.", "text_encoder.", "text_encoder_2."}[static_cast<size_t>(layer.target)];
  const auto setting = [&](const std::string& key) {
    return settings[settings[key].present() ? key : owner + key];
  };
  if (setting("lora_alpha").is_set()) layer.alpha = setting("lora_alpha").number();
  layer.rank_stabilised = setting("use_rslora").flag(false);
  if (!setting("alpha_pattern").is_object()) return;
  for (const std::string& pattern : setting("alpha_pattern").keys()) {
    if (str("_", layer.name).ends_with(str("_", name_layer(pattern).name))) {
      layer.alpha = setting("alpha_pattern")[pattern].number();
    }
  }
}

}  // namespace

LoraFile LoraFile::sort(const WeightSource& source) {
  LoraFile file{source.origin, {}, {}, source.version()};
  std::map<std::string, std::map<std::string, StoredTensor>> parts;
  for (const auto& [name, tensor] : source.tensors) {
    std::string layer = name;
    if (const std::string role = take_role(layer); !role.empty()) {
      parts[layer][role] = tensor;
    } else if (!name.starts_with("bundle_emb.")) {
      file.strays.push_back(name);
    }
  }
  const std::string peft = source.note("lora_adapter_metadata");
  const Config settings = Config::parse(peft.empty() ? "{}" : peft, source.origin);
  for (auto& [name, tensors] : parts) {
    LoraLayer& layer = file.layers.emplace_back(name_layer(name));
    layer.parts = std::move(tensors);
    read_peft_settings(settings, layer);
  }
  return file;
}

int64_t LoraFile::context_width() const {
  std::map<LoraTarget, int64_t> widths;
  for (const LoraLayer& layer : layers) {
    if (!layer.name.ends_with("attn2_to_k") && !layer.name.ends_with("self_attn_k_proj")) continue;
    if (const auto shape = delta_shape(layer)) widths[layer.target] = shape->second;
  }
  if (widths.contains(LoraTarget::UNet)) return widths[LoraTarget::UNet];
  // The first encoder alone may be SD1's or SDXL's.
  return widths.size() == 2 ? widths[LoraTarget::FirstText] + widths[LoraTarget::SecondText] : 0;
}

}  // namespace overpaint
