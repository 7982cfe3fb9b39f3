#include "families/stable_diffusion/checkpoint/parts.h"

#include <algorithm>

#include "base/errors.h"
#include "weights/dialects.h"

namespace overpaint::stable_diffusion {
namespace {

using Prefixes = std::vector<std::string>;

/// How a file may name a network's tensors: under one of `prefixes`, in order of preference, or
/// else with no prefix, in which case each name begins with one of `bare_starts`.
struct NetworkPrefixes {
  Prefixes prefixes;
  Prefixes bare_starts;
  /// The first and last tensor in each naming scheme. A fragment of a network lacks one of them.
  std::vector<std::pair<std::string, std::string>> ends = {};
};

const NetworkPrefixes& unet_prefixes() {
  static const NetworkPrefixes layout{
      {"model.diffusion_model.", "diffusion_model.", "unet."},
      {"input_blocks.", "middle_block.", "output_blocks.", "time_embed.", "label_emb.", "out.",
       "conv_in.", "down_blocks.", "mid_block.", "up_blocks.", "time_embedding.", "add_embedding.",
       "class_embedding.", "conv_norm_out.", "conv_out."},
      {{"input_blocks.0.0.weight", "out.2.weight"}, {"conv_in.weight", "conv_out.weight"}}};
  return layout;
}

const NetworkPrefixes& vae_prefixes() {
  static const NetworkPrefixes layout{
      {"first_stage_model.", "vae."},
      {"encoder.conv_", "encoder.down", "encoder.mid", "encoder.norm_out.", "decoder.",
       "quant_conv.", "post_quant_conv."},
      {{"encoder.conv_in.weight", "decoder.conv_out.weight"}}};
  return layout;
}

/// Moves the network out of `file`, from the first prefix that has all of it or, failing that, from
/// the first that has any of it.
WeightSource take_network(WeightSource& file, const NetworkPrefixes& layout) {
  const auto is_whole_under = [&](const std::string& prefix) {
    return std::ranges::any_of(layout.ends, [&](const auto& ends) {
      return file.has(prefix + ends.first) && file.has(prefix + ends.second);
    });
  };
  for (const std::string& prefix : layout.prefixes) {
    if (is_whole_under(prefix)) return file.take(prefix);
  }
  for (const std::string& prefix : layout.prefixes) {
    if (file.has_prefix(prefix) && !is_whole_under("")) return file.take(prefix);
  }
  WeightSource bare{.origin = file.origin, .files = file.files};
  for (const std::string& start : layout.bare_starts) {
    for (auto& [name, tensor] : file.take(start).tensors) {
      bare.tensors[start + name] = std::move(tensor);
    }
  }
  return bare;
}

/// In a file with a whole UNet, an incomplete VAE is not used, and stays in `file`.
WeightSource take_vae(WeightSource& file, bool has_unet) {
  WeightSource rest = file;
  WeightSource vae = standard_vae(take_network(rest, vae_prefixes()));
  if (has_unet && !(vae.has("encoder.conv_in.weight") && vae.has("decoder.conv_in.weight"))) {
    return {.origin = file.origin, .files = file.files};
  }
  file = std::move(rest);
  return vae;
}

/// A text encoder, or a fragment of one, under a prefix.
struct TextCandidate {
  std::string prefix;
  WeightSource weights;

  bool is_whole() const {
    return weights.has("embeddings.token_embedding.weight") &&
           weights.has_prefix("encoder.layers.");
  }

  int64_t width() const {
    const Sizes& shape = weights.tensors.at("embeddings.token_embedding.weight").shape;
    return shape.empty() ? 0 : shape.back();
  }
};

/// Returns the encoders in order of preference, with SDXL's first encoders before its second ones.
std::vector<TextCandidate> find_text_candidates(WeightSource file, bool is_xl) {
  Prefixes prefixes{"conditioner.embedders.0.transformer.", "conditioner.embedders.0.model.",
                    "text_encoders.clip_l.transformer.",    "text_encoders.clip_h.transformer.",
                    "cond_stage_model.clip_l.transformer.", "text_encoder."};
  prefixes.insert(is_xl ? prefixes.end() : prefixes.begin(),
                  {"cond_stage_model.transformer.", "cond_stage_model.model."});
  prefixes.insert(prefixes.end(),
                  {"conditioner.embedders.1.model.", "conditioner.embedders.1.transformer.",
                   "text_encoders.clip_g.transformer.", "cond_stage_model.clip_g.transformer.",
                   "text_encoder_2."});
  std::vector<TextCandidate> candidates;
  for (const std::string& prefix : prefixes) {
    if (file.has_prefix(prefix)) candidates.push_back({prefix, standard_clip(file.take(prefix))});
  }
  return candidates;
}

/// The UNet's cross-attention width, or 0 if it has no such layer.
int64_t context_width_of(const WeightSource& unet) {
  for (const auto& [name, tensor] : unet.tensors) {
    if (name.ends_with("attn2.to_k.weight") && tensor.shape.size() == 2) return tensor.shape[1];
  }
  return 0;
}

/// Returns the complete encoder, or for SDXL the pair, that has the UNet's cross-attention width.
/// If none does, returns all the complete ones, so that a later check can say what does not fit.
std::vector<TextCandidate> fitting_encoders(std::vector<TextCandidate> all, int64_t width,
                                            bool is_xl) {
  std::erase_if(all, [](const TextCandidate& candidate) { return !candidate.is_whole(); });
  for (auto first = all.begin(); is_xl && first != all.end(); ++first) {
    for (auto second = first + 1; second != all.end(); ++second) {
      if (first->width() + second->width() == width) return {*first, *second};
    }
  }
  for (const TextCandidate& candidate : all) {
    if (candidate.width() == width) return {candidate};
  }
  return all;
}

void take_text_encoders(WeightSource& file, CheckpointParts& parts) {
  const bool is_xl = parts.unet.has("add_embedding.linear_1.weight");
  std::vector<TextCandidate> chosen = find_text_candidates(file, is_xl);
  if (parts.has_whole_unet()) {
    chosen = fitting_encoders(std::move(chosen), context_width_of(parts.unet), is_xl);
  }
  for (TextCandidate& encoder : chosen) {
    file.take(encoder.prefix);
    parts.text_encoders.push_back(std::move(encoder.weights));
    if (encoder.prefix == "conditioner.embedders.0.model.") parts.has_lone_conditioner = true;
  }
  if (!chosen.empty()) return;

  static const NetworkPrefixes bare_prefixes{
      {},
      {"text_model.", "embeddings.", "encoder.layers.", "final_layer_norm.", "text_projection",
       "transformer.resblocks.", "token_embedding.", "positional_embedding", "ln_final."}};
  WeightSource rest = file;
  TextCandidate bare{"", standard_clip(take_network(rest, bare_prefixes))};
  if (parts.has_whole_unet() ? !bare.is_whole() : bare.weights.tensors.empty()) return;
  parts.text_encoders.push_back(std::move(bare.weights));
  file = std::move(rest);
}

}  // namespace

CheckpointParts CheckpointParts::split(WeightSource file) {
  file = without_wrappers(std::move(file));
  CheckpointParts parts;
  parts.unet = standard_unet(take_network(file, unet_prefixes()));
  parts.vae = take_vae(file, parts.has_whole_unet());
  take_text_encoders(file, parts);
  parts.rest = std::move(file);
  return parts;
}

bool CheckpointParts::has_whole_unet() const {
  return unet.has("conv_in.weight") && unet.has("conv_out.weight") &&
         unet.has("down_blocks.0.resnets.0.conv1.weight");
}

void refuse_unsupported_model(const WeightSource& file) {
  static const std::vector<std::pair<const char*, const char*>> signs = {
      {"edm_mean", "Playground 2.5"},
      {"edm_vpred.sigma_max", "CosXL"},
      {".time_stack.", "Stable Video Diffusion"},
      {"motion_modules", "AnimateDiff"},
      {"adapter.body.", "T2I-Adapter"}};
  // Merged checkpoints carry whole ControlNets and other models' LoRAs along, which do no harm.
  const bool is_checkpoint = file.has("model.diffusion_model.input_blocks.0.0.weight");
  const auto decides = [&](const std::string& name) {
    return !is_checkpoint || name.starts_with("model.diffusion_model.") || name.starts_with("edm_");
  };
  for (const auto& [sign, kind] : signs) {
    for (const auto& [name, tensor] : file.tensors) {
      if (!contains(name, sign) || !decides(name)) continue;
      throw InputError("The file ", file.origin, " is for ", kind,
                       ", which Overpaint does not run.");
    }
  }
}

}  // namespace overpaint::stable_diffusion
