#include "media/provenance.h"

#include <QImage>
#include <QRegularExpression>
#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "media/exif.h"
#include "media/formats/formats.h"
#include "media/other_tools.h"
#include "media/parameters.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

/// Normalises a sampler's name: "dpmpp2msde" for both "DPM++ 2M SDE" and "k_dpmpp_2m_sde".
std::string normalised_name(std::string_view name) {
  std::string text = lower_case(name);
  for (const char* prefix : {"k_", "sample_"}) remove_prefix(text, prefix);
  for (const char* suffix : {"_gpu", "_bh2"}) replace_first(text, suffix, "");
  replace_first(text, "++", "pp");
  replace_first(text, "ancestral", "a");
  if (remove_suffix(text, "_k")) text += "karras";
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '_'; });
  return text;
}

std::optional<std::string> choice_like(const char* setting, const std::string& wanted) {
  for (const std::string_view choice : find_setting(setting).choices) {
    if (normalised_name(choice) == wanted) return std::string(choice);
  }
  return std::nullopt;
}

void take_schedule(Provenance& found, const std::string& name) {
  const std::string schedule = normalised_name(name);
  if (schedule == "automatic" || schedule == "default") return;
  const bool is_uniform = schedule == "uniform" || schedule == "normal" || schedule == "discrete";
  found.settings.schedule = is_uniform ? "linspace" : choice_like("schedule", schedule);
  if (!found.settings.schedule) found.pass_over("Schedule", name);
}

/// Reads a sampler's name, which may end with a schedule's, as in "DPM++ 2M Karras".
void take_sampler(Provenance& found, const std::string& name) {
  std::string sampler = normalised_name(name);
  for (const char* schedule : {"karras", "exponential", "sgmuniform", "uniform", "normal",
                               "discrete", "trailing", "simple", "beta"}) {
    if (remove_suffix(sampler, schedule)) take_schedule(found, schedule);
  }
  found.settings.sampler = choice_like("sampler", sampler);
  if (!found.settings.sampler) found.pass_over("Sampler", name);
}

/// A tEXt chunk should hold Latin-1, but stable-diffusion.cpp and others put UTF-8 there.
std::string png_text(const QImage& image, const char* key) {
  const QString text = image.text(key);
  const QByteArray stored = text.toLatin1();
  const bool holds_utf8 = QString::fromLatin1(stored) == text && stored.isValidUtf8() &&
                          !text.contains("Version: Overpaint");
  return holds_utf8 ? stored.toStdString() : text.toStdString();
}

/// Returns every text in the file that may hold settings, the most reliable first.
Texts texts_in(std::string_view file, const QImage& image) {
  using namespace std::string_view_literals;
  constexpr uint8_t kCommentMarker = 0xFE;
  const Exif exif = read_exif(file);
  std::string jpeg_comment(jpeg_segment(file, kCommentMarker, ""));
  // stable-diffusion.cpp starts its JPEG comment with this label.
  remove_prefix(jpeg_comment, "parameters\0"sv);
  return {png_text(image, "parameters"),
          png_text(image, "Parameters"),
          exif.user_comment,
          png_text(image, "prompt"),
          exif.comfyui_graph,
          png_text(image, "invokeai_metadata"),
          png_text(image, "sd-metadata"),
          png_text(image, "Comment"),
          jpeg_comment.substr(0, jpeg_comment.find('\0')),
          gif_comment(file)};
}

}  // namespace

void Provenance::take(std::string_view setting, const std::string& text,
                      const std::string& key) try {
  find_setting(setting).assign(settings, text);
} catch (const InputError&) {
  pass_over(key, text);
}

void Provenance::pass_over(const std::string& key, const std::string& value) {
  constexpr size_t kMaxListed = 100;
  const QString brief = QString::fromStdString(value).left(80);
  if (not_honoured.size() < kMaxListed) not_honoured.push_back(key + ": " + brief.toStdString());
}

void Provenance::take_foreign(std::string_view setting, std::string text, const std::string& key) {
  static const std::set<std::string> no_file{"None", "Automatic", "Default (model)", "Baked VAE"};
  static const QRegularExpression hash(R"( ?\[[0-9a-fA-F]{8,12}\]$)");
  if (setting == "sampler") return take_sampler(*this, text);
  if (setting == "schedule") return take_schedule(*this, text);
  if (setting == "clip-skip") remove_prefix(text, "-");
  if (setting == "model" || setting == "refiner" || setting == "vae") {
    if (no_file.contains(text)) return;
    text = QString::fromStdString(text).remove(hash).toStdString();
  }
  if (!text.empty()) take(setting, text, key);
}

Provenance read_provenance(const PictureFile& file, const QImage& image) {
  Texts problems;
  for (const std::string& text : texts_in(*file.bytes, image)) {
    const std::string_view bare = trimmed(text);
    // A1111's text may begin with a brace too, so invalid JSON is still tried as parameters.
    if (bare.starts_with('{')) {
      try {
        Provenance found = read_json_settings(text, png_text(image, "Description"));
        if (!found.tool.empty()) return found;
        problems.emplace_back("Settings in the JSON of a tool that is not known");
        continue;
      } catch (const InputError& error) {
        problems.emplace_back(error.what());
      }
    }
    if (Provenance found = read_parameters(text); !found.tool.empty()) return found;
  }
  if (const std::string dream = png_text(image, "Dream"); !dream.empty()) return read_dream(dream);
  return {.tool = "", .not_honoured = problems};
}

std::string read_parameters_text(const PictureFile& file, const QImage& image) {
  for (const std::string& text : texts_in(*file.bytes, image)) {
    if (!trimmed(text).starts_with("{\"") && !read_parameters(text).tool.empty()) return text;
  }
  return "";
}

Json describe_picture(const PictureFile& file) {
  const QImage image = read_image(file);
  const Provenance found = read_provenance(file, image);
  return {{"size", Size{image.width(), image.height()}.text()},
          {"tool", found.tool.empty() ? Json() : Json(found.tool)},
          {"settings", settings_to_json(found.settings)},
          {"not_honoured", found.not_honoured}};
}

}  // namespace overpaint
