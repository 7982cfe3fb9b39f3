#include <QRegularExpression>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/strings.h"
#include "media/parameters.h"

namespace overpaint {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

Pairs pairs_in(const QString& line) {
  static const QRegularExpression pair(
      R"re((?:^|,)\s*+(\w[\w \-/]{1,80}+):\s*+("(?:\\.|[^\\"])*+"(?=,|$)|[^,]*+))re");
  Pairs pairs;
  for (const QRegularExpressionMatch& match : pair.globalMatch(line)) {
    const std::string value = match.captured(2).trimmed().toStdString();
    const Json quoted = value.starts_with('"') ? Json::parse(value, nullptr, false) : Json();
    pairs.emplace_back(match.captured(1).toStdString(),
                       quoted.is_string() ? quoted.get<std::string>() : value);
  }
  return pairs;
}

/// A1111 trims each line when it reads them. Our own come back as they were typed.
void take_prompts(Provenance& found, const QStringList& lines) {
  const QString label = "Negative prompt:";
  std::array<QStringList, 2> parts;
  bool is_negative = false;
  for (QString line : lines) {
    if (!is_negative && line.startsWith(label)) {
      is_negative = true;
      line = line.mid(label.size() + (line.startsWith(label + ' ') ? 1 : 0));
    }
    parts.at(is_negative ? 1 : 0).append(found.tool == "Overpaint" ? line : line.trimmed());
  }
  found.take("prompt", parts[0].join('\n').toStdString(), "Prompt");
  if (is_negative) found.take("negative", parts[1].join('\n').toStdString(), "Negative prompt");
}

void take_pair(Provenance& found, const std::string& key, const std::string& value) {
  static const std::map<std::string, const char*> settings{
      {"Steps", "steps"},
      {"CFG scale", "guidance"},
      {"Guidance Scale", "guidance"},
      {"Seed", "seed"},
      {"Size", "size"},
      {"Model", "model"},
      {"VAE", "vae"},
      {"Denoising strength", "strength"},
      {"Clip skip", "clip-skip"},
      {"Variation seed", "variation-seed"},
      {"Variation seed strength", "variation-strength"},
      {"Mask blur", "mask-blur"},
      {"Masked area padding", "mask-padding"},
      {"Refiner", "refiner"},
      {"Refiner switch at", "refiner-start"},
      {"Eta DDIM", "eta"},
      {"CFG rescale", "guidance-rescale"},
      {"Family", "family"},
      {"Prediction", "prediction"},
      {"Prompt syntax", "prompt-syntax"},
      {"Profile", "profile"},
      {"Fit", "fit"},
      {"VAE tile", "vae-tile"},
      {"Interposer", "interposer"},
      {"Latent upscaler", "upscaler"},
      {"Noise level", "noise-level"},
      {"Tile", "tile"},
      {"Exact prompt", "prompt"},
      {"Exact negative prompt", "negative"}};
  static const std::set<std::string> harmless{"Version",
                                              "User",
                                              "Precision",
                                              "Emphasis: Original",
                                              "Masked content: original",
                                              "Discard penultimate sigma"};
  if (settings.contains(key)) {
    found.take(settings.at(key), value, key);
  } else if (key == "Sampler") {
    found.take_sampler(value);
  } else if (key == "Schedule type") {
    found.take_schedule(value);
  } else if (key == "Inpaint area") {
    found.settings.mask_area = value == "Only masked" ? "masked" : "whole";
  } else if (key == "Loras" || key == "Embeddings") {
    for (QString entry : QString::fromStdString(value).split(", ")) {
      found.take(key == "Loras" ? "lora" : "embedding", entry.replace(": ", ":").toStdString(),
                 key);
    }
  } else if (key == "RNG") {
    const bool is_nvidia = value == "GPU" || value == "NV" || value == "cuda";
    if (found.tool != "Overpaint" && !is_nvidia) found.pass_over(key, value);
  } else if (!harmless.contains(key) && !harmless.contains(key + ": " + value) &&
             !contains(key, " hash")) {
    found.pass_over(key, value);
  }
}

}  // namespace

Provenance read_parameters(const std::string& text) {
  QString whole = QString::fromStdString(text);
  while (!whole.isEmpty() && whole.back().isSpace()) whole.chop(1);
  QStringList lines = whole.split('\n');
  const Pairs pairs = pairs_in(lines.takeLast());
  if (pairs.size() < 3) return {};
  const auto any = [&](std::string_view key, std::string_view value = "") {
    return std::ranges::any_of(pairs, [&](const auto& pair) {
      return pair.first.starts_with(key) && pair.second.starts_with(value);
    });
  };
  Provenance found{any("Version", "Overpaint")              ? "Overpaint"
                   : any("Version", "stable-diffusion.cpp") ? "stable-diffusion.cpp"
                                                            : "A1111"};
  if (found.tool != "Overpaint") found.settings.profile = "a1111";
  take_prompts(found, lines);
  const bool has_second_pass = any("Hires ");
  for (const auto& [key, value] : pairs) {
    if (key == "Denoising strength" && has_second_pass) {
      found.pass_over(key, value);
    } else {
      take_pair(found, key, value);
    }
  }
  if (any("Mask blur") && !found.settings.mask_area) found.settings.mask_area = "whole";
  return found;
}

}  // namespace overpaint
