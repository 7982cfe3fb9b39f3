#pragma once

#include "presets/preset.h"

namespace overpaint {

struct BatchItem;

/// The output template, filled in for one picture except for {index}. A short hash can be added, to
/// tell apart two names that are equal after shortening.
class OutputName {
 public:
  /// {image} is taken relative to `picture_root`, if there is one. Throws InputError.
  OutputName(const BatchItem& item, const Preset& preset, const fs::path& picture_root);

  fs::path path(const std::string& number, bool with_hash) const;
  /// Returns the {index} in `file` if `file` matches this name, with or without the hash. Returns 0
  /// if it matches a name that has no {index}.
  std::optional<int64_t> number_in(const fs::path& file) const;

  bool has_index() const;
  /// True if the name holds a shortened or altered prompt.
  bool shortens_prompt() const { return shortens_prompt_; }

 private:
  /// A zero byte, which no path can hold, marks each {index}.
  std::string text_;
  std::string hash_;
  bool shortens_prompt_ = false;
};

/// The setting "output" as a pattern for PNG files, so that a folder becomes FOLDER/{index}.png.
/// Throws InputError for the name of a picture in another format.
std::string output_pattern(const std::string& output);

/// How names and labels show a setting's value. A file is shown by its name alone.
std::string value_label(const std::string& setting, const std::string& value);

}  // namespace overpaint
