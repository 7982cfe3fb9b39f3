// A1111's "parameters" text: the prompt, the negative prompt and a line of settings.
#pragma once

#include <string>

#include "media/provenance.h"

namespace overpaint {

/// The short hashes by which A1111 and Civitai find files. Each is empty unless it has one file.
struct ResourceHashes {
  std::string model = {};
  std::string vae = {};
  /// Each LoRA's name as the text gives it, and its hash.
  std::vector<std::pair<std::string, std::string>> loras = {};
  /// True if the setting `upscaler` names one for pixels, and not for latents.
  bool upscales_pixels = false;
};

std::string parameters_text(const Request& request, const ResourceHashes& hashes = {});

/// Parses a "parameters" text. The result's tool is empty if the text has no line of settings.
Provenance read_parameters(const std::string& text);

/// The keys and values in such a text, as they are written, with "Prompt" and "Negative prompt".
std::vector<std::pair<std::string, std::string>> parameter_pairs(const std::string& text);

/// Upgrades settings that version 0.1 recorded. That version always used the "original" emphasis
/// for weighted words, and did not record it.
void complete_recorded_emphasis(Request& recorded);

/// Version 0.1 and A1111 take a mask's grey as an opacity, and do not record that. Throws
/// InputError if the mask cannot be read.
void complete_recorded_mask_means(Request& recorded);

/// A1111's name for a sampler or a schedule of the request.
std::string a1111_label(const std::string& name, const Request& request);

/// Appends a tag such as <lora:ink:0.5> to the prompt.
std::string with_lora_tag(const std::string& prompt, const std::string& tag);

/// Returns the name under which the text records a model's file, folder or hub name.
std::string model_label(const std::string& model);

}  // namespace overpaint
