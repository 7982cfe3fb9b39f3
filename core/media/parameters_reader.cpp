#include <QRegularExpression>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/strings.h"
#include "media/control_parameters.h"
#include "media/hires_parameters.h"
#include "media/mask_file.h"
#include "media/parameters.h"
#include "media/picture.h"

namespace overpaint {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string unquoted(const std::string& value) {
  const Json quoted = value.starts_with('"') ? Json::parse(value, nullptr, false) : Json();
  return quoted.is_string() ? quoted.get<std::string>() : value;
}

/// Matches "Key: value". A value is a JSON string, Civitai's bare JSON, or the text up to a comma.
const QRegularExpression& pair_pattern() {
  static const QRegularExpression pair(
      R"re((?:^|,)\s*+(\w[\w \-/]{1,80}+):\s*+((?:(?&string)|(?&nested))(?=\s*+(?:,|$))|[^,]*+))re"
      R"re((?(DEFINE)(?<string>"(?:\\.|[^\\"]++)*+"))re"
      R"re((?<nested>[{\[](?:(?&string)|[^"{}\[\]]++|(?&nested))*+[}\]])))re");
  return pair;
}

Pairs pairs_in(const QString& line) {
  Pairs pairs;
  for (const QRegularExpressionMatch& match : pair_pattern().globalMatch(line)) {
    pairs.emplace_back(match.captured(1).toStdString(),
                       unquoted(match.captured(2).trimmed().toStdString()));
  }
  return pairs;
}

/// The Dynamic Prompts extension appends its unexpanded prompts, which do not affect the picture.
bool begins_template(const QString& line) {
  return line.startsWith("Template:") || line.startsWith("Negative Template:");
}

/// A1111 requires only three pairs. We also require a known key, since phones write such lists too.
bool holds_settings(const QString& line) {
  static const std::set<std::string> known_keys{"steps", "sampler", "cfg scale", "seed", "model"};
  const Pairs pairs = pairs_in(line);
  return pairs.size() >= 3 && std::ranges::any_of(pairs, [](const auto& pair) {
           return known_keys.contains(lower_case(pair.first));
         });
}

/// Returns the settings line's index, or -1. A1111 puts it last, but extensions add lines after it.
qsizetype find_settings_line(const QStringList& lines) {
  for (qsizetype at = lines.size() - 1; at >= 0; --at) {
    if (lines[at].trimmed().startsWith("Steps:") && holds_settings(lines[at])) return at;
  }
  const qsizetype last = std::ranges::find_if(lines, begins_template) - lines.begin() - 1;
  return last >= 0 && holds_settings(lines[last]) ? last : -1;
}

/// Removes the tags that parameters_text added for the LoRAs, which must not be applied twice.
void remove_added_tags(QString& prompt, qsizetype count) {
  for (; count > 0 && prompt.endsWith('>') && prompt.contains("<lora:"); --count) {
    // A space or a line break comes before each tag, unless the tag begins the prompt.
    prompt.truncate(prompt.lastIndexOf("<lora:") - 1);
  }
}

/// Other tools' lines are trimmed, as A1111 does. Overpaint's are restored exactly as typed.
void take_prompts(Provenance& found, const QStringList& lines, qsizetype added_tags) {
  const QString label = "Negative prompt:";
  std::array<QStringList, 2> parts;
  bool is_negative = false;
  const bool is_ours = found.tool == "Overpaint";
  for (QString line : lines) {
    if (!is_ours) line = line.trimmed();
    if (!is_negative && line.startsWith(label)) {
      is_negative = true;
      line = line.mid(label.size() + (line.startsWith(label + ' ') ? 1 : 0));
    }
    parts.at(is_negative ? 1 : 0).append(is_ours ? line : line.trimmed());
  }
  QString prompt = parts[0].join('\n');
  remove_added_tags(prompt, added_tags);
  found.take("prompt", prompt.toStdString(), "Prompt");
  if (is_negative) found.take("negative", parts[1].join('\n').toStdString(), "Negative prompt");
}

/// Returns "ink:0.7" and "paper" for `ink: 0.7, paper`. A name with a comma is in quotation marks.
Texts files_in(const std::string& list) {
  static const QRegularExpression entry(
      R"re(("(?:\\.|[^\\"])*+"|.+?)(?:: ((?:te=[^,:]+:)?[^,:]+))?(?:, |$))re");
  Texts files;
  for (const QRegularExpressionMatch& match : entry.globalMatch(QString::fromStdString(list))) {
    files.push_back(unquoted(match.captured(1).toStdString()) +
                    (match.hasCaptured(2) ? str(":", match.captured(2).toStdString()) : ""));
  }
  return files;
}

/// Forge lists both the VAE and text encoders as "Module N", so only their names tell them apart.
void take_module(Provenance& found, const std::string& key, const std::string& name) {
  static const QRegularExpression text_encoder("clip|t5|text|vit|qwen|gemma|llama|mistral");
  const std::string lower = lower_case(name);
  const bool is_vae =
      contains(lower, "vae") || !QString::fromStdString(lower).contains(text_encoder);
  if (is_vae && !found.settings.vae) {
    found.take("vae", name, key);
  } else if (!is_vae && lower.starts_with("qwen") && !found.settings.text_encoder) {
    found.take("text-encoder", name, key);
  } else {
    found.pass_over(key, name);
  }
}

/// Keys are in lower case, since programs that imitate A1111 differ in their capitalisation.
const std::map<std::string, const char*>& settings_by_key() {
  static const std::map<std::string, const char*> settings{
      {"steps", "steps"},
      {"sampler", "sampler"},
      {"schedule type", "schedule"},
      {"scheduler", "schedule"},
      {"cfg scale", "guidance"},
      {"guidance scale", "guidance"},
      {"seed", "seed"},
      {"size", "size"},
      {"model", "model"},
      {"vae", "vae"},
      {"text encoder", "text-encoder"},
      {"variant", "variant"},
      {"strength means", "strength-means"},
      {"reference size", "reference-size"},
      {"denoising strength", "strength"},
      {"strength", "strength"},
      {"clip skip", "clip-skip"},
      {"variation seed", "variation-seed"},
      {"variation seed strength", "variation-strength"},
      {"mask blur", "mask-blur"},
      {"masked area padding", "mask-padding"},
      {"refiner", "refiner"},
      {"refiner switch at", "refiner-start"},
      {"eta ddim", "eta"},
      {"cfg rescale", "guidance-rescale"},
      {"family", "family"},
      {"prediction", "prediction"},
      {"prompt syntax", "prompt-syntax"},
      {"profile", "profile"},
      {"fit", "fit"},
      {"vae tile", "vae-tile"},
      {"interposer", "interposer"},
      {"latent upscaler", "upscaler"},
      {"upscaler", "upscaler"},
      {"mask means", "mask-means"},
      {"noise level", "noise-level"},
      {"tile", "tile"},
      {"fast", "fast"},
      {"exact prompt", "prompt"},
      {"exact negative prompt", "negative"}};
  return settings;
}

void take_pair(Provenance& found, const std::string& key, const std::string& value) {
  static const std::set<std::string> harmless{"Version",
                                              "User",
                                              "Precision",
                                              "References",
                                              "Template",
                                              "Negative Template",
                                              "Hashes",
                                              "Created Date",
                                              "Civitai metadata",
                                              "Masked content: original",
                                              "Discard penultimate sigma"};
  const bool is_ours = found.tool == "Overpaint";
  if (const auto known = settings_by_key().find(lower_case(key));
      known != settings_by_key().end()) {
    if (is_ours && key != "Sampler" && key != "Schedule type") {
      found.take(known->second, value, key);
    } else {
      found.take_foreign(known->second, value, key);
    }
  } else if (key == "Emphasis" && (value == "Original" || value == "No norm")) {
    found.settings.emphasis = value == "Original" ? "original" : "no_norm";
  } else if (key == "Inpaint area") {
    found.settings.mask_area = value == "Only masked" ? "masked" : "whole";
  } else if (key == "Loras" || key == "Embeddings") {
    for (const std::string& file : files_in(value))
      found.take(key == "Loras" ? "lora" : "embedding", file, key);
  } else if (key.starts_with("Module ")) {
    take_module(found, key, value);
  } else if (key == "RNG") {
    const bool is_nvidia = value == "GPU" || value == "NV" || value == "cuda";
    if (!is_ours && !is_nvidia) found.pass_over(key, value);
  } else if (!harmless.contains(key) && !harmless.contains(key + ": " + value) &&
             !contains(key, " hash")) {
    found.pass_over(key, value);
  }
}

/// Returns the pairs of the settings line and later lines. Other text is listed as not honoured.
Pairs pairs_from(const QStringList& lines, Provenance& found) {
  Pairs pairs;
  for (const QString& line : lines) {
    if (begins_template(line)) break;
    const Pairs own = pairs_in(line);
    pairs.insert(pairs.end(), own.begin(), own.end());
    QString rest = QString(line).remove(pair_pattern()).trimmed();
    if (rest.startsWith(',')) rest = rest.mid(1).trimmed();
    if (!rest.isEmpty()) found.pass_over("Text among the settings", rest.toStdString());
  }
  return pairs;
}

}  // namespace

void complete_recorded_emphasis(Request& recorded) {
  static const QRegularExpression weight(R"((?<!\\)[(\[])");
  const std::string prompts = recorded.prompt.value_or("") + recorded.negative.value_or("");
  if (!recorded.emphasis && recorded.prompt_syntax != "plain" &&
      QString::fromStdString(prompts).contains(weight)) {
    recorded.emphasis = "original";
  }
}

void complete_recorded_mask_means(Request& recorded) {
  if (!recorded.mask || recorded.mask_means) return;
  const PictureFile& mask = *recorded.mask;
  if (read_mask_file(mask.bytes ? mask : read_picture_file(mask.name)).has_grey)
    recorded.mask_means = "opacity";
}

Pairs parameter_pairs(const std::string& text) {
  const QStringList lines = QString::fromStdString(text).trimmed().split('\n');
  const qsizetype settings_line = find_settings_line(lines);
  if (settings_line < 0) return {};
  Provenance found;
  take_prompts(found, lines.first(settings_line), 0);
  Pairs pairs = pairs_from(lines.mid(settings_line), found);
  pairs.emplace_back("Prompt", found.settings.prompt.value_or(""));
  pairs.emplace_back("Negative prompt", found.settings.negative.value_or(""));
  return pairs;
}

Provenance read_parameters(const std::string& text) {
  QString whole = QString::fromStdString(text);
  while (!whole.isEmpty() && whole.back().isSpace()) whole.chop(1);
  const QStringList lines = whole.split('\n');
  const qsizetype settings_line = find_settings_line(lines);
  if (settings_line < 0) return {};
  Provenance found{"A1111"};
  const Pairs pairs = pairs_from(lines.mid(settings_line), found);
  const auto value_of = [&](std::string_view key) -> std::optional<std::string> {
    const auto pair =
        std::ranges::find_if(pairs, [&](const auto& each) { return each.first.starts_with(key); });
    return pair == pairs.end() ? std::nullopt : std::optional(pair->second);
  };
  const std::string version = value_of("Version").value_or("");
  for (const char* tool : {"Overpaint", "stable-diffusion.cpp"}) {
    if (version.starts_with(tool)) found.tool = tool;
  }
  Request& settings = found.settings;
  if (found.tool != "Overpaint") settings.profile = "a1111";
  const bool has_added_tags = found.tool == "Overpaint" && value_of("Lora hashes");
  take_prompts(found, lines.first(settings_line),
               has_added_tags ? std::ssize(files_in(value_of("Loras").value_or(""))) : 0);
  const bool has_second_pass = value_of("Hires ").has_value();
  for (const auto& [key, value] : pairs) {
    if (has_second_pass && take_hires_pair(found, key, value)) continue;
    if (is_control_key(key)) {
      // The extension's older versions write the range as "starting/ending: (0, 1)".
      static const QRegularExpression range(R"(starting/ending: \(([\d.]+), ([\d.]+)\))");
      const QString unit =
          QString::fromStdString(value).replace(range, R"(Guidance Start: \1, Guidance End: \2)");
      take_control(found, key, pairs_in(unit), value_of("Denoising strength") && !has_second_pass);
    } else {
      take_pair(found, key, value);
    }
  }
  if (value_of("Mask blur") && !settings.mask_area) settings.mask_area = "whole";
  if (found.tool == "Overpaint") complete_recorded_emphasis(settings);
  // Before A1111 1.9, a DPM++ sampler whose name had no schedule in it took uniform steps.
  static const QRegularExpression before_schedules(R"(^v1\.[0-8]\.)");
  if (QString::fromStdString(version).contains(before_schedules) && !settings.schedule &&
      settings.sampler.value_or("").starts_with("dpmpp")) {
    settings.schedule = "linspace";
  }
  return found;
}

}  // namespace overpaint
