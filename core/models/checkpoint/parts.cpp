#include "models/checkpoint/parts.h"

#include <algorithm>

#include "base/errors.h"
#include "weights/dialects.h"

namespace overpaint {
namespace {

bool has_any(const WeightSource& file, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return file.has_prefix(prefix); });
}

/// What lies under the first of the prefixes that the file has.
WeightSource take_first(WeightSource& file, std::initializer_list<const char*> prefixes) {
  const auto* const found =
      std::ranges::find_if(prefixes, [&](const char* prefix) { return file.has_prefix(prefix); });
  return file.take(found != prefixes.end() ? *found : *prefixes.begin());
}

}  // namespace

CheckpointParts CheckpointParts::split(WeightSource file) {
  CheckpointParts parts;
  const bool bare_unet =
      has_any(file, {"input_blocks.", "output_blocks.", "middle_block.", "conv_in.", "down_blocks.",
                     "up_blocks.", "mid_block.", "conv_out."});
  parts.unet = standard_unet(bare_unet ? file.take("")
                                       : take_first(file, {"model.diffusion_model.", "unet."}));
  const bool bare_vae = has_any(file, {"decoder.", "encoder.conv_in."});
  parts.vae =
      standard_vae(bare_vae ? file.take("") : take_first(file, {"first_stage_model.", "vae."}));

  parts.has_lone_conditioner = file.has_prefix("conditioner.embedders.0.model.");
  const bool bare_text = has_any(file, {"text_model.", "encoder.layers.", "transformer.resblocks.",
                                        "embeddings.token_embedding."});
  if (bare_text) parts.text_encoders.push_back(standard_clip(file.take("")));
  for (const char* prefix : {"cond_stage_model.transformer.", "cond_stage_model.model.",
                             "conditioner.embedders.0.transformer.",
                             "conditioner.embedders.0.model.", "conditioner.embedders.1.model."}) {
    if (file.has_prefix(prefix)) parts.text_encoders.push_back(standard_clip(file.take(prefix)));
  }
  parts.rest = std::move(file);
  return parts;
}

void refuse_look_alikes(const WeightSource& file) {
  static const std::vector<std::pair<const char*, const char*>> signs = {
      {"double_blocks", "Flux"},
      {"single_transformer_blocks", "Flux"},
      {"joint_blocks", "Stable Diffusion 3"},
      {"norm1_context", "Stable Diffusion 3"},
      {"edm_mean", "Playground 2.5"},
      {"edm_vpred.sigma_max", "CosXL"},
      {".time_stack.", "Stable Video Diffusion"},
      {"motion_modules", "AnimateDiff"},
      {"input_hint_block", "ControlNet"},
      {"controlnet_cond_embedding", "ControlNet"}};
  const bool is_checkpoint = file.has_prefix("model.diffusion_model.");
  for (const auto& [sign, kind] : signs) {
    for (const auto& [name, tensor] : file.tensors) {
      // Merged checkpoints carry whole ControlNets along, which do no harm.
      if (!contains(name, sign) || (is_checkpoint && name.starts_with("control_model."))) continue;
      throw InputError("The file ", file.origin, " is for ", kind,
                       ", which Overpaint does not run.");
    }
  }
}

}  // namespace overpaint
