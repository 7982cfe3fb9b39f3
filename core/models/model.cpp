#include "models/model.h"

#include "base/errors.h"
#include "media/picture.h"
#include "models/controls.h"
#include "models/prompt_encoding.h"

namespace overpaint {

EncodedPrompt Model::encode_prompt(const PromptInput&, std::span<const ManagedNetwork>,
                                   const JobContext&) const {
  return {};
}

Conditioning Model::conditioning(const ConditioningInput&) const { return {}; }

Picture Model::prepare_reference(Picture picture, int) const { return picture; }

ControlNet Model::open_control(const Location&) const {
  throw InputError("This ", family, " model takes no ControlNet.");
}

IpAdapter Model::open_ip_adapter(const WeightSource&) const {
  throw InputError("This ", family, " model takes no IP-Adapter.");
}

std::optional<std::string> Model::why_unfit(const Embedding&) const {
  return str("This ", family, " model takes no embeddings.");
}

void Model::export_to(const fs::path&, const Request&, Observer&) const {
  throw InputError("Overpaint does not export ", family, " models.");
}

bool Model::files_are_unchanged() const {
  return std::ranges::all_of(weights,
                             [](const auto& entry) { return entry.second.files_are_unchanged(); });
}

bool Model::has_vae() const {
  return weights.contains("vae") && !weights.at("vae").tensors.empty();
}

void Model::require_vae() const {
  if (has_vae() || !latent_format.needs_vae) return;
  throw InputError("The checkpoint ", weights.begin()->second.origin,
                   " has no VAE, so choose one with --vae or on the Models page.");
}

}  // namespace overpaint
