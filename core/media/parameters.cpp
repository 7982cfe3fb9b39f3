#include "media/parameters.h"

#include <map>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/json.h"
#include "base/strings.h"
#include "media/control_parameters.h"
#include "media/hires_parameters.h"

namespace overpaint {
namespace {

using namespace std::string_view_literals;

/// Returns "ink: 0.7, paper" for the files "loras/ink.safetensors:0.7" and "paper.safetensors".
std::string labels_of(const Texts& files) {
  Texts labels;
  for (const std::string& file : files) {
    const std::string name = without_weight(file);
    std::string label = model_label(name);
    if (label.find_first_of(",:\"\n") != std::string::npos) label = json_text(label);
    labels.push_back(name == file ? label : label + ": " + file.substr(name.size() + 1));
  }
  return join(labels);
}

std::string without_any_of(std::string text, std::string_view letters) {
  std::erase_if(text, [&](char letter) { return letters.find(letter) != std::string_view::npos; });
  return text;
}

/// Appends a tag for each LoRA, because A1111 and Civitai look for LoRAs only in the prompt.
std::string with_lora_tags(std::string prompt, const Texts& loras) {
  for (const std::string& lora : loras) {
    const std::string name = without_weight(lora);
    prompt = with_lora_tag(prompt, str("<lora:", without_any_of(model_label(name), "<>:\n"),
                                       name == lora ? ":1" : lora.substr(name.size()), ">"));
  }
  return prompt;
}

std::string lora_hashes_text(const ResourceHashes& hashes) {
  Texts entries;
  for (const auto& [name, hash] : hashes.loras) {
    const std::string entry = str(without_any_of(name, ":,"), ": ", hash);
    if (std::ranges::count(entries, entry) == 0) entries.push_back(entry);
  }
  return join(entries);
}

std::string pair_text(const std::string& key, const std::string& value) {
  const bool needs_quotes = value.empty() ||
                            value.find_first_of(",:\n\"\0"sv) != std::string::npos ||
                            value.starts_with(' ') || value.ends_with(' ') ||
                            value.starts_with('[') || value.starts_with('{');
  return str(key, ": ", needs_quotes ? json_text(value) : value);
}

}  // namespace

/// A file or folder is recorded by its name alone, so that a shared picture does not reveal the
/// user's paths.
std::string model_label(const std::string& model) {
  const fs::path path = (fs::path(model) / "").parent_path();
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) return path.stem();
  return path.is_absolute() || fs::exists(path, ignored) ? path.filename().string() : model;
}

std::string a1111_label(const std::string& name, const Request& request) {
  static const std::map<std::string, std::string> labels = {
      {"euler", "Euler"},         {"euler_a", "Euler a"},
      {"ddim", "DDIM"},           {"dpmpp_2m", "DPM++ 2M"},
      {"heun", "Heun"},           {"dpmpp_2m_sde", "DPM++ 2M SDE"},
      {"unipc", "UniPC"},         {"lcm", "LCM"},
      {"karras", "Karras"},       {"exponential", "Exponential"},
      {"leading", "Leading"},     {"trailing", "Trailing"},
      {"linspace", "Linspace"},   {"sgm_uniform", "SGM Uniform"},
      {"dpmpp_sde", "DPM++ SDE"}, {"dpmpp_3m_sde", "DPM++ 3M SDE"},
  };
  return name == "linspace" && request.profile == "a1111" ? "Uniform" : labels.at(name);
}

std::string parameters_text(const Request& request, const ResourceHashes& hashes) {
  const std::string prompt = request.prompt.value_or("");
  const std::string negative = request.negative.value_or("");
  std::vector<std::string> pairs;
  const auto add = [&](const std::string& key, const std::string& value) {
    pairs.push_back(pair_text(key, value));
  };
  const auto add_unless_zero = [&](const char* key, std::optional<double> value) {
    if (value && *value != 0) add(key, exact_text(*value));
  };
  if (request.steps) add("Steps", str(*request.steps));
  if (request.sampler) add("Sampler", a1111_label(*request.sampler, request));
  const bool as_a1111 = request.profile == "a1111";
  if (request.schedule) add("Schedule type", a1111_label(*request.schedule, request));
  if (request.guidance) add("CFG scale", exact_text(*request.guidance));
  if (request.seed) add("Seed", str(*request.seed));
  if (request.size) add("Size", request.size->text());
  if (!hashes.model.empty()) add("Model hash", hashes.model);
  if (request.model) add("Model", model_label(*request.model));
  if (!hashes.vae.empty()) add("VAE hash", hashes.vae);
  if (request.vae) add("VAE", model_label(*request.vae));
  if (request.text_encoder) add("Text encoder", model_label(*request.text_encoder));
  if (request.variant) add("Variant", *request.variant);
  if (request.variation_seed) add("Variation seed", str(*request.variation_seed));
  add_unless_zero("Variation seed strength", request.variation_strength);
  if (request.strength && !request.has_second_pass())
    add("Denoising strength", exact_text(*request.strength));
  for (const auto& [key, value] : hires_parameters(request)) add(key, value);
  if (request.strength_means) add("Strength means", *request.strength_means);
  if (request.references) add("References", str(request.references->size()));
  if (request.reference_size) add("Reference size", str(*request.reference_size));
  if (request.clip_skip && *request.clip_skip > 1) add("Clip skip", str(*request.clip_skip));
  add("RNG", as_a1111 ? "NV" : "CPU");
  if (request.refiner) add("Refiner", model_label(*request.refiner));
  if (request.refiner_start) add("Refiner switch at", exact_text(*request.refiner_start));
  if (request.interposer) add("Interposer", model_label(*request.interposer));
  if (request.upscaler)
    add(hashes.upscales_pixels ? "Upscaler" : "Latent upscaler", model_label(*request.upscaler));
  if (request.noise_level) add("Noise level", str(*request.noise_level));
  if (request.tile) add("Tile", str(*request.tile));
  if (request.fast == true) add("Fast", "true");
  if (request.loras) add("Loras", labels_of(*request.loras));
  if (!hashes.loras.empty()) add("Lora hashes", lora_hashes_text(hashes));
  if (request.embeddings) add("Embeddings", labels_of(*request.embeddings));
  if (request.overlays) add("Overlays", str(request.overlays->size()));
  for (const auto& [unit, fields] : control_parameters(request)) {
    Texts texts;
    for (const auto& [key, value] : fields) texts.push_back(pair_text(key, value));
    add(unit, join(texts));
  }
  if (request.mask_blur) add("Mask blur", str(*request.mask_blur));
  if (request.mask_area == "masked") add("Inpaint area", "Only masked");
  if (request.mask_padding) add("Masked area padding", str(*request.mask_padding));
  if (request.mask_means) add("Mask means", *request.mask_means);
  if (request.fit) add("Fit", *request.fit);
  if (request.vae_tile) add("VAE tile", str(*request.vae_tile));
  if (request.family) add("Family", *request.family);
  if (request.prediction) add("Prediction", *request.prediction);
  if (request.prompt_syntax == "plain") add("Prompt syntax", "plain");
  if (request.emphasis) add("Emphasis", request.emphasis == "original" ? "Original" : "No norm");
  add_unless_zero("Eta DDIM", request.eta);
  add_unless_zero("CFG rescale", request.guidance_rescale);
  if (request.dtype) add("Precision", *request.dtype);
  add("Profile", request.profile.value_or("diffusers"));
  // Also quote a prompt that the line layout cannot hold, or that has a zero byte, which ends text.
  const std::string zero(1, '\0');
  const bool needs_exact =
      contains("\n" + prompt, "\nNegative prompt:") || contains(prompt + negative, zero);
  if (needs_exact) add("Exact prompt", prompt);
  if (needs_exact || request.negative == "") add("Exact negative prompt", negative);
  add("Version", "Overpaint " OVERPAINT_VERSION);

  // "Lora hashes" tells read_parameters that these tags were added, so that it removes them.
  const std::string tagged =
      hashes.loras.empty() ? prompt : with_lora_tags(prompt, request.loras.value_or(Texts()));
  return without_any_of((tagged.empty() ? "" : tagged + "\n") +
                            (negative.empty() ? "" : "Negative prompt: " + negative + "\n"),
                        zero) +
         join(pairs);
}

std::string with_lora_tag(const std::string& prompt, const std::string& tag) {
  if (prompt.empty()) return tag;
  // A tag on the same line as a "#" comment would become part of the comment.
  const bool ends_in_comment = contains(prompt.substr(prompt.rfind('\n') + 1), "#");
  return prompt + (ends_in_comment ? '\n' : ' ') + tag;
}

}  // namespace overpaint
