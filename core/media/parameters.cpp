#include "media/parameters.h"

#include <map>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/json.h"
#include "base/strings.h"

namespace overpaint {
namespace {

std::string a1111_label(const std::string& name) {
  static const std::map<std::string, std::string> labels = {
      {"euler", "Euler"},       {"euler_a", "Euler a"},
      {"ddim", "DDIM"},         {"dpmpp_2m", "DPM++ 2M"},
      {"heun", "Heun"},         {"dpmpp_2m_sde", "DPM++ 2M SDE"},
      {"unipc", "UniPC"},       {"lcm", "LCM"},
      {"karras", "Karras"},     {"exponential", "Exponential"},
      {"leading", "Leading"},   {"trailing", "Trailing"},
      {"linspace", "Linspace"},
  };
  return labels.at(name);
}

/// A folder is recorded by its own name, so that a shared picture does not show the user's paths.
std::string model_label(const std::string& model) {
  const fs::path path = (fs::path(model) / "").parent_path();
  return path.is_absolute() || model.starts_with('.') ? path.filename().string() : model;
}

}  // namespace

std::string parameters_text(const Request& request) {
  std::vector<std::string> pairs;
  const auto add = [&](const char* key, const std::string& value) {
    const bool needs_quotes = value.find_first_of(",:\n\"") != std::string::npos;
    pairs.push_back(str(key, ": ", needs_quotes ? json_text(value) : value));
  };
  const auto add_unless_zero = [&](const char* key, std::optional<double> value) {
    if (value && *value != 0) add(key, exact_text(*value));
  };
  if (request.steps) add("Steps", str(*request.steps));
  if (request.sampler) add("Sampler", a1111_label(*request.sampler));
  if (request.schedule) add("Schedule type", a1111_label(*request.schedule));
  if (request.guidance) add("CFG scale", exact_text(*request.guidance));
  if (request.seed) add("Seed", str(*request.seed));
  if (request.size) add("Size", request.size->text());
  if (request.model) add("Model", model_label(*request.model));
  add_unless_zero("Denoising strength", request.strength);
  if (request.clip_skip && *request.clip_skip > 1) add("Clip skip", str(*request.clip_skip));
  add("RNG", "CPU");
  add_unless_zero("Eta DDIM", request.eta);
  add_unless_zero("CFG rescale", request.guidance_rescale);
  if (request.dtype) add("Precision", *request.dtype);
  add("Profile", "diffusers");
  add("Version", "Overpaint " OVERPAINT_VERSION);

  const std::string prompt = request.prompt.value_or("");
  const std::string negative = request.negative.value_or("");
  return (prompt.empty() ? "" : prompt + "\n") +
         (negative.empty() ? "" : "Negative prompt: " + negative + "\n") + join(pairs);
}

}  // namespace overpaint
