#include "weights/lora_file.h"

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <set>

#include "base/config.h"
#include "base/errors.h"
#include "weights/lora_delta.h"

namespace overpaint {
namespace {

/// PEFT may put the adapter's own name, often "default", after the name of a part.
void remove_adapter_name(std::string& name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string::npos || name.ends_with(".bias")) return;
  const std::string_view before = std::string_view(name).substr(0, dot);
  if (name.ends_with(".default") || before.ends_with(".lora_A") || before.ends_with(".lora_B") ||
      before.ends_with(".lora_magnitude_vector")) {
    name.resize(dot);
  }
}

/// Removes the suffix from `name` and returns the role that it stands for, or "" if it is unknown.
std::string take_role(std::string& name, const WeightSource& source) {
  static const std::vector<std::pair<std::string, std::string>> endings = {
      {".lora_down", "down"},
      {".lora_up", "up"},
      {".lora_mid", "mid"},
      {".lora_A", "down"},
      {".lora_B", "up"},
      {".lora_B.bias", "up_bias"},
      {".lora_B.default.bias", "up_bias"},
      {"_lora.down", "down"},
      {"_lora.up", "up"},
      {".lora.down", "down"},
      {".lora.up", "up"},
      {".lora_linear_layer.down", "down"},
      {".lora_linear_layer.up", "up"},
      {".lora_magnitude_vector", "magnitude"},
      {".w_norm", "diff"},
      {".b_norm", "diff_b"},
      {".bias.diff", "diff_b"}};
  static const std::set<std::string> roles{
      "alpha",     "scale",     "dora_scale", "diff",      "diff_b",  "set_weight", "hada_w1_a",
      "hada_w1_b", "hada_w2_a", "hada_w2_b",  "hada_t1",   "hada_t2", "lokr_w1",    "lokr_w1_a",
      "lokr_w1_b", "lokr_w2",   "lokr_w2_a",  "lokr_w2_b", "lokr_t2", "oft_blocks", "oft_diag",
      "rescale",   "a1",        "a2",         "b1",        "b2",      "on_input"};
  if (remove_suffix(name, ".weight") && source.has(name + ".on_input")) return "ia3";
  remove_adapter_name(name);
  for (const auto& [ending, role] : endings) {
    if (remove_suffix(name, ending)) return role;
  }
  const std::string last = name.substr(name.rfind('.') + 1);
  return roles.contains(last) && remove_suffix(name, "." + last) ? last : "";
}

/// Removes the network's prefix from `name`, and returns which network that is.
LoraTarget take_target(std::string& name) {
  using enum LoraTarget;
  static const std::vector<std::pair<std::string, LoraTarget>> prefixes = {
      {"unet_", UNet},
      {"diffusion_model_", UNet},
      {"model_diffusion_model_", UNet},
      {"te_", FirstText},
      {"te1_", FirstText},
      {"te2_", SecondText},
      {"text_encoder_1_", FirstText},
      {"text_encoder_2_", SecondText},
      {"text_encoder_", FirstText},
      // ComfyUI's own names for the text encoders, and then A1111's for SDXL's.
      {"text_encoders_qwen3_4b_transformer_", FirstText},
      {"text_encoders_qwen3_8b_transformer_", FirstText},
      {"text_encoders_clip_l_", FirstText},
      {"text_encoders_clip_h_", FirstText},
      {"text_encoders_clip_g_", SecondText},
      {"0_transformer_text_model_", FirstText},
      {"1_model_", SecondText}};
  for (const char* tool : {"lora_", "lycoris_", "oft_", "base_model_model_"}) {
    remove_prefix(name, tool);
  }
  for (const auto& [prefix, target] : prefixes) {
    if (remove_prefix(name, prefix)) return target;
  }
  return UNet;
}

LoraLayer layer_from_name(std::string name) {
  std::ranges::replace(name, '.', '_');
  LoraLayer layer;
  layer.target = take_target(name);
  for (const char* wrapper : {"base_model_model_", "module_", "_", "orig_mod_", "model_",
                              "transformer_", "text_model_"}) {
    remove_prefix(name, wrapper);
  }
  if (replace_first(name, "resblocks_", "encoder_layers_")) {
    replace_first(name, "_attn_", "_self_attn_");
    replace_first(name, "_mlp_c_fc", "_mlp_fc1");
    replace_first(name, "_mlp_c_proj", "_mlp_fc2");
  }
  if (name.starts_with("encoder_layers_")) {
    layer.target = std::max(layer.target, LoraTarget::FirstText);
  }
  // Older diffusers releases put LoRA layers in the attention processor, with the UNet's names.
  replace_first(name, "_processor_", "_");
  if (replace_first(name, "self_attn_to_", "self_attn_")) name += "_proj";
  if (name.ends_with("_to_out")) name += "_0";
  layer.name = name;
  return layer;
}

/// False if the layer has only scaling factors, and no delta for them to scale.
bool changes_a_weight(const LoraLayer& layer) {
  static const std::set<std::string> scales{"alpha", "scale", "rescale", "dora_scale", "magnitude"};
  return !std::ranges::all_of(layer.parts,
                              [](const auto& part) { return scales.contains(part.first); });
}

/// diffusers keeps PEFT's settings in the metadata, under each network's name.
void read_peft_settings(const Config& settings, LoraLayer& layer) {
  const std::string owner =
      std::array{"unet.", "text_encoder.", "text_encoder_2."}[static_cast<size_t>(layer.target)];
  const auto setting = [&](const std::string& key) {
    if (layer.target == LoraTarget::UNet && settings["transformer." + key].present())
      return settings["transformer." + key];
    return settings[settings[key].present() ? key : owner + key];
  };
  // A LoRA's settings have the first key, and a LoHa's or a LoKr's the second.
  for (const char* key : {"lora_alpha", "alpha"}) {
    if (setting(key).is_set()) layer.alpha = setting(key).number();
  }
  if (setting("r").is_set()) layer.rank = setting("r").integer();
  layer.rank_stabilised = setting("use_rslora").flag(false);
  if (!setting("alpha_pattern").is_object()) return;
  for (const std::string& pattern : setting("alpha_pattern").keys()) {
    if (str("_", layer.name).ends_with(str("_", layer_from_name(pattern).name))) {
      layer.alpha = setting("alpha_pattern")[pattern].number();
    }
  }
}

}  // namespace

std::optional<double> LoraLayer::number(const std::string& role) const {
  if (!has(role) || parts.at(role).elements() != 1) return std::nullopt;
  return parts.at(role).read().item<double>();
}

at::Tensor LoraLayer::matrix(const std::string& role) const {
  return parts.at(role).read().reshape({parts.at(role).shape[0], -1});
}

LoraFile LoraFile::sort(const WeightSource& source) {
  LoraFile file{source.origin, {}, {}, source.version()};
  struct Found {
    LoraLayer layer;
    std::vector<std::string> tensor_names = {};
  };
  std::map<std::pair<LoraTarget, std::string>, Found> found;
  for (const auto& [name, tensor] : source.tensors) {
    if (name.starts_with("bundle_emb.")) continue;
    std::string stem = name;
    if (const std::string role = take_role(stem, source); !role.empty()) {
      const LoraLayer named = layer_from_name(stem);
      Found& entry = found.try_emplace({named.target, named.name}, Found{named}).first->second;
      if (entry.layer.parts.emplace(role, tensor).second) {
        entry.tensor_names.push_back(name);
        continue;
      }
    }
    file.strays.push_back(name);
  }
  const std::string peft = source.note("lora_adapter_metadata");
  const Config settings = Config::parse(peft.empty() ? "{}" : peft, source.origin);
  for (auto& [key, entry] : found) {
    if (!changes_a_weight(entry.layer)) {
      std::ranges::move(entry.tensor_names, std::back_inserter(file.strays));
      continue;
    }
    if (!peft.empty()) read_peft_settings(settings, entry.layer);
    file.layers.push_back(std::move(entry.layer));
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
