#include "batch/output_name.h"

#include <QString>
#include <set>

#include "base/errors.h"
#include "batch/batch.h"
#include "media/parameters.h"

namespace overpaint {
namespace {

constexpr char kIndexMark = '\0';

/// Makes a setting's text safe for a file name: short, without slashes, and not hidden.
std::string file_name_part(const std::string& text) {
  constexpr size_t kMaxBytes = 80;
  QString part = QString::fromStdString(text).simplified();
  for (QChar& letter : part) {
    if (letter < ' ' || QString(R"(/\:*?"<>|)").contains(letter)) letter = '_';
  }
  part.truncate(kMaxBytes);
  while (part.toStdString().size() > kMaxBytes ||
         (!part.isEmpty() && part.back().isHighSurrogate()))
    part.chop(1);
  return (part.startsWith('.') || part.isEmpty() ? '_' + part : part).toStdString();
}

/// What one {KEY} of the pattern stands for.
struct NamePart {
  std::string text;
  /// The value before shortening. It leaves out the inputs' parent folders, which may be renamed.
  std::string whole;
};

NamePart part_for_setting(const std::string& key, const Json& values) {
  Texts parts;
  std::string whole;
  for (const Json& value : values) {
    const std::string text = value.is_number_float() ? exact_text(value) : bare_text(value);
    parts.push_back(value_label(key, text));
    whole += parts.back() == text ? text : fs::path(text).filename().string();
  }
  return {file_name_part(parts.empty() ? "none" : join(parts, "+")), whole};
}

NamePart part_for_file(const fs::path& file) { return {fs::path(file).replace_extension(), file}; }

}  // namespace

OutputName::OutputName(const BatchItem& item, const Preset& preset, const fs::path& picture_root) {
  const std::string pattern = item.request.output.value();
  const Json settings = settings_to_json(item.request);
  std::string name;
  std::string whole_values;
  size_t at = 0;
  for (size_t open = 0; (open = pattern.find('{', at)) != std::string::npos;) {
    const size_t close = pattern.find('}', open);
    if (close == std::string::npos) break;
    const std::string key = pattern.substr(open + 1, close - open - 1);
    NamePart part;
    if (key == "index") {
      part.text = kIndexMark;
    } else if (key == "image" && !item.image.empty()) {
      part = part_for_file(picture_root.empty() ? item.image.filename()
                                                : item.image.lexically_relative(picture_root));
    } else if (key == "mask" && !item.mask.empty()) {
      part = part_for_file(item.mask.filename());
    } else if (const auto path = FieldPath::parse(key);
               path && std::ranges::count(preset.axes, key, &Axis::name) > 0) {
      part = part_for_setting(key, settings.at(path->setting)
                                       .at(std::max<size_t>(path->number, 1) - 1)
                                       .value(path->field, Json()));
    } else if (settings.contains(key) || std::ranges::count(preset.axes, key, &Axis::name) > 0) {
      part = part_for_setting(key, settings.value(key, Json()));
    } else {
      throw InputError("The output's name has {", key,
                       "}, which is neither {index} nor a setting that the preset gives.");
    }
    if (key == "prompt") shortens_prompt_ = part.text != part.whole;
    name += pattern.substr(at, open - at) + part.text;
    whole_values += part.whole + '\n';
    at = close + 1;
  }
  text_ = (preset.output_root / (name + pattern.substr(at))).lexically_normal();
  hash_ = sha256_text(whole_values).substr(0, 8);
}

fs::path OutputName::path(const std::string& number, bool with_hash) const {
  std::string name = text_;
  while (replace_first(name, {&kIndexMark, 1}, number)) continue;
  if (with_hash) name.insert(name.rfind('.'), "-" + hash_);
  return name;
}

std::optional<int64_t> OutputName::number_in(const fs::path& file) const {
  constexpr size_t kMaxDigits = 9;
  const auto fits = [&](const std::string& number) {
    return file == path(number, false) || file == path(number, true);
  };
  if (!has_index()) return fits("") ? std::optional<int64_t>(0) : std::nullopt;
  std::string number;
  const std::string& text = file.native();
  for (const char digit : text.substr(std::min(text_.find(kIndexMark), text.size()), kMaxDigits)) {
    if (digit < '0' || digit > '9') break;
    number += digit;
    if (fits(number)) return std::stoll(number);
  }
  return std::nullopt;
}

bool OutputName::has_index() const { return text_.find(kIndexMark) != std::string::npos; }

std::string output_pattern(const std::string& output) {
  static const std::set<std::string> other_formats{
      ".jpg", ".jpeg", ".jpe",  ".jfif", ".webp", ".tif",    ".tiff",
      ".bmp", ".gif",  ".avif", ".jxl",  ".heic", ".heif",   ".tga",
      ".exr", ".psd",  ".ppm",  ".jp2",  ".apng", ".latent", ".json"};
  const std::string ending = lower_case(output.substr(std::min(output.rfind('.'), output.size())));
  if (other_formats.contains(ending)) {
    throw InputError("The output must be a folder or end in .png, not ", output,
                     ". End it with a slash if it is a folder.");
  }
  return ending == ".png" ? output : (fs::path(output) / "{index}.png").string();
}

std::string value_label(const std::string& setting, const std::string& value) {
  if (value.empty()) return "none";
  const Setting& declared = find_setting(setting);
  if (declared.holds<Records>()) {
    const Json fields = declared.record_fields(value);
    return model_label(bare_text(fields.value(std::string(declared.fields.front().name), Json())));
  }
  if (declared.has_pictures()) return fs::path(value).stem();
  const bool is_file = declared.path != PathKind::None &&
                       (declared.scope == Scope::Model || declared.scope == Scope::Addition);
  return is_file ? model_label(value.starts_with('/') && contains(value, ":")
                                   ? fs::path(value).filename().string()
                                   : value)
                 : value;
}

}  // namespace overpaint
