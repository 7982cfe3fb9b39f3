#include "families/flow/file_parts.h"

#include <algorithm>

#include "base/strings.h"
#include "families/flow/autoencoder.h"
#include "models/language_encoder.h"
#include "weights/dialects.h"

namespace overpaint::flow {

FileParts FileParts::split(WeightSource file) {
  FileParts parts{
      .transformer = {}, .text_encoder = file.take("text_encoders."), .vae = file.take("vae.")};
  parts.vae.absorb(file.take("first_stage_model."));
  // ComfyUI saves the encoder as "<its name>.transformer.", beside a "logit_scale" that nothing
  // uses.
  std::erase_if(parts.text_encoder.tensors,
                [](const auto& entry) { return entry.first.ends_with(".logit_scale"); });
  parts.text_encoder.rename([](std::string name) {
    name.erase(0, name.find('.') + 1);
    remove_prefix(name, "transformer.");
    return name;
  });
  if (parts.vae.tensors.empty() && file.has_prefix("decoder.")) std::swap(parts.vae, file);
  const bool is_language_model =
      file.has("token_embd.weight") ||
      std::ranges::any_of(std::array{"", "model.", "language_model.", "model.language_model."},
                          [&](const char* wrapper) {
                            return file.has(str(wrapper, LanguageEncoder::kEmbeddingTable));
                          });
  if (parts.text_encoder.tensors.empty() && is_language_model) std::swap(parts.text_encoder, file);
  file.rename([](std::string name) {
    for (const char* prefix : kTransformerPrefixes) remove_prefix(name, prefix);
    return name;
  });
  return {std::move(file), standard_language_model(std::move(parts.text_encoder)),
          standard_autoencoder(std::move(parts.vae))};
}

std::string all_names(const WeightSource& file) {
  std::string names;
  for (const auto& [name, tensor] : file.tensors) names.append("\n").append(name);
  std::ranges::replace(names, '.', '_');
  return names;
}

bool has_unet(const std::string& names) { return contains(names, "input_blocks_0_0_weight"); }

}  // namespace overpaint::flow
