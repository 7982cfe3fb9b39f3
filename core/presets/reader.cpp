#include <yaml-cpp/yaml.h>

#include <numeric>
#include <set>

#include "base/errors.h"
#include "base/lines.h"
#include "base/numbers.h"
#include "presets/preset.h"
#include "presets/yaml_text.h"

namespace overpaint {
namespace {

constexpr int kMaxExtendsDepth = 16;
constexpr int64_t kMaxExpandedBytes = 16 * kMebibyte;

size_t edit_distance(std::string_view first, std::string_view second) {
  std::vector<size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : first) {
    size_t diagonal = row[0]++;
    for (size_t at = 0; at < second.size(); ++at) {
      diagonal = std::exchange(row[at + 1], std::min({row[at] + 1, row[at + 1] + 1,
                                                      diagonal + (letter == second[at] ? 0 : 1)}));
    }
  }
  return row.back();
}

std::string suggestion(const std::string& given, const std::vector<std::string_view>& valid) {
  const std::string typed = lower_case(given.substr(0, 80));
  const auto distance = [&](std::string_view name) {
    return contains(typed, name) ? (typed.size() - name.size()) / 4 : edit_distance(typed, name);
  };
  return str(" The nearest is ", std::ranges::min(valid, {}, distance), ".");
}

const Setting& setting_named(const Preset& preset, const std::string& name,
                             std::vector<std::string_view> other_keys = {}) {
  for (const Setting& setting : preset.declarations) {
    if (setting.name == name) return setting;
    other_keys.push_back(setting.name);
  }
  throw InputError("There is no such key.", suggestion(name, other_keys));
}

/// Returns no lines for a file that only yaml-cpp can read, such as one in UTF-32.
Texts lines_in(const fs::path& path) try {
  Texts lines;
  LineReader reader(path);
  while (std::optional<std::string> line = reader.next()) lines.push_back(std::move(*line));
  return lines;
} catch (const InputError&) {
  return {};
}

/// Adds one file's keys, or the overrides, to a preset.
class PresetReader {
 public:
  PresetReader(Preset& preset, fs::path folder, std::string origin)
      : preset_(preset), folder_(std::move(folder)), origin_(std::move(origin)) {}

  static void read_file_into(Preset& preset, const fs::path& path, int depth) {
    PresetReader reader(preset, fs::absolute(path).parent_path(), str(path));
    const YAML::Node root = reader.parse(read_file(path, kMebibyte));
    if (!root.IsMap())
      throw InputError("The preset ", path, " must be a list of lines such as \"steps: 20\".");
    reader.each_entry(root, [&](const std::string& key, const YAML::Node& value) {
      if (key == "version" &&
          parse_number(reader.text_of(value)).value_or(kPresetVersion + 1) > kPresetVersion) {
        throw InputError("This Overpaint reads only up to version ", kPresetVersion, ".");
      }
    });
    reader.each_entry(root, [&](const std::string& key, const YAML::Node& value) {
      if (key != "extends") return;
      if (depth == kMaxExtendsDepth)
        throw InputError("Presets extend one another in a circle, or more than ", kMaxExtendsDepth,
                         " deep.");
      read_file_into(preset, find_preset(reader.text_of(value), reader.folder_, path), depth + 1);
    });
    reader.each_entry(root, [&](const std::string& key, const YAML::Node& value) {
      reader.read_entry(key, value);
    });
    reader.warn_of_dropped_text(root, lines_in(path));
  }

  /// Returns the file `source`, or else the listed preset of that name that is not `other_than`.
  static fs::path find_preset(const std::string& source, const fs::path& folder,
                              const fs::path& other_than = {}) {
    std::error_code ignored;
    fs::path given = folder / expand_home(source);
    if (fs::is_regular_file(given, ignored)) return given;
    for (const fs::path& listed : listed_presets()) {
      if (listed.stem() == source && !fs::equivalent(listed, other_than, ignored)) return listed;
    }
    return given;
  }

  void read_override(const std::string& text, std::set<std::string>& overridden_keys) {
    const size_t sign = text.find('=');
    if (sign == std::string::npos)
      throw InputError("An override must be KEY=VALUE, not ", text, ".");
    std::string key = text.substr(0, sign);
    const std::string value = text.substr(sign + 1);
    with_location(key, YAML::Mark::null_mark(), [&] {
      if (remove_prefix(key, "sweep.")) {
        const YAML::Node values = parse(value);
        read_axis(key, values);
        warn_of_dropped_text(YAML::Node(key), values, {value});
        return;
      }
      YAML::Node node =
          value.empty() && key != "prompt" && key != "negative" ? YAML::Node() : YAML::Node(value);
      const Json earlier =
          overridden_keys.insert(key).second ? Json() : preset_.settings.value(key, Json());
      read_entry(key, node);
      if (earlier.is_array() && preset_.settings.contains(key) && !value.empty())
        preset_.settings[key].insert(preset_.settings[key].begin(), earlier.begin(), earlier.end());
    });
  }

 private:
  /// An error whose message already names the file, the line and the key.
  struct LocatedError : InputError {
    using InputError::InputError;
  };

  YAML::Node parse(const std::string& text) const try {
    return parse_one_document(text);
  } catch (const YAML::Exception& error) {
    throw LocatedError(
        "In ", origin_, ", line ", error.mark.line + 1, ": ", error.msg,
        ". Indent with spaces, and put a value in quotes if it holds \": \" or starts "
        "with a bracket.");
  }

  void with_location(const std::string& key, const YAML::Mark& mark,
                     const std::function<void()>& action) const try {
    action();
  } catch (const LocatedError&) {
    throw;
  } catch (const InputError& error) {
    throw LocatedError("", location(key, mark.line), error.what());
  }

  /// `line` is counted from 0, and is negative for a flag.
  std::string location(const std::string& key, int line) const {
    return str("In ", origin_, line < 0 ? "" : str(", line ", line + 1), ", key ",
               key.substr(0, 80), ": ");
  }

  void warn_of_dropped_text(const YAML::Node& map, const Texts& lines) {
    for (const auto& entry : map) {
      if (entry.first.Scalar() == "sweep") {
        warn_of_dropped_text(entry.second, lines);
      } else {
        warn_of_dropped_text(entry.first, entry.second, lines);
      }
    }
  }

  void warn_of_dropped_text(const YAML::Node& key, const YAML::Node& value, const Texts& lines) {
    const std::string& name = key.Scalar();
    const auto setting = std::ranges::find(preset_.declarations, name, &Setting::name);
    if (setting == preset_.declarations.end() || !setting->choices.empty()) return;
    const bool is_prompt = name == "prompt" || name == "negative";
    if (!setting->holds<std::string>() && !setting->is_list() && !setting->has_pictures()) return;
    for (const DroppedText& dropped : find_dropped_text(key, value, lines)) {
      if (dropped.looks_deliberate || (!is_prompt && dropped.text.starts_with("# "))) continue;
      preset_.notices.push_back(str(location(name, dropped.line), "YAML reads ",
                                    json_text(dropped.text.substr(0, 80)),
                                    dropped.text.starts_with('#') ? " as a comment" : " as a tag",
                                    ", so it is left out. Put the value in quotes to keep it."));
    }
  }

  /// Records that this file, or the flags, set the setting. Returns false if the value must be
  /// ignored, because the same file also sweeps the setting.
  bool note_use(const std::string& name, bool is_sweep, const YAML::Node& value) {
    if (value.IsNull()) return !uses_.contains({name, !is_sweep});
    const int line = value.Mark().line;
    uses_.insert({name, is_sweep});
    const auto is_given = [this](const char* key) {
      return uses_.contains({key, false}) || uses_.contains({key, true});
    };
    if (uses_.contains({name, !is_sweep})) {
      preset_.notices.push_back(location(name, line) +
                                "It is both set and swept, and only the sweep is used.");
      return is_sweep;
    }
    if ((name == "prompt" || name == "prompt-file") && is_given("prompt") &&
        is_given("prompt-file")) {
      preset_.notices.push_back(str(location(name, line),
                                    "Both prompt and prompt-file are given, and only ", name,
                                    " is used."));
    }
    return true;
  }

  void each_entry(const YAML::Node& map,
                  const std::function<void(const std::string&, const YAML::Node&)>& visit) const {
    std::set<std::string> seen;
    for (const auto& entry : map) {
      const std::string key = entry.first.IsScalar() ? entry.first.Scalar() : "?";
      with_location(key, entry.first.Mark(), [&] {
        if (!seen.insert(key).second) throw InputError("It is given twice.");
        visit(key, entry.second);
      });
    }
  }

  /// Every scalar is read as text, so that "no" and "007" stay as they were typed.
  std::string text_of(const YAML::Node& node) {
    if (!node.IsScalar())
      throw InputError(
          "It takes one value. Put one that starts with a bracket in quotes, and a list under "
          "sweep.");
    expanded_bytes_ += std::ssize(node.Scalar()) + 1;
    if (expanded_bytes_ > kMaxExpandedBytes)
      throw InputError("Aliases expand beyond the limit of 16 MiB.");
    return node.Scalar();
  }

  std::string value_of(const Setting& setting, const YAML::Node& node) {
    if (setting.holds<Records>() || (node.IsMap() && !setting.fields.empty()))
      return record_of(setting, node);
    std::string text = text_of(node);
    if (setting.holds<bool>()) {
      text = lower_case(text);
      if (text == "yes" || text == "on") text = "true";
      if (text == "no" || text == "off") text = "false";
    }
    try {
      check_value(setting, text);
    } catch (const InputError& error) {
      throw InputError(error.what(),
                       setting.choices.empty() ? "" : suggestion(text, setting.choices));
    }
    return with_path_resolved(setting, text);
  }

  /// A record is a map of its fields, or a text as a flag gives it.
  std::string record_of(const Setting& setting, const YAML::Node& node) {
    Json fields = Json::object();
    const auto read_field = [&](const std::string& name, const YAML::Node& value) {
      const Setting& field = setting.find_field(name);
      if (!value.IsNull()) fields[name] = value_of(field, value);
    };
    if (node.IsMap()) {
      each_entry(node, read_field);
    } else {
      const Json given = setting.record_fields(text_of(node));
      for (const auto& [name, value] : given.items())
        read_field(name, YAML::Node(bare_text(value)));
    }
    return setting.record_text(fields);
  }

  std::string with_path_resolved(const Setting& setting, const std::string& text) const {
    if (setting.path == PathKind::None) return text;
    // The output is a template, and is made absolute only once it has been filled in.
    if (setting.name == "output") return expand_home(text);
    if (setting.path == PathKind::New) return folder_ / expand_home(text);
    const size_t start = setting.name == "overlay" ? text.find('=') + 1 : 0;
    const size_t end = (setting.name == "lora" ? without_weight(text) : text).size();
    const fs::path path =
        (folder_ / expand_home(text.substr(start, end - start))).lexically_normal();
    std::error_code ignored;
    const bool exists = fs::exists(path, ignored);
    if (setting.path == PathKind::Existing && !exists) throw InputError("There is no ", path, ".");
    if (setting.path == PathKind::PathOrName && (!exists || text == kStarterModel)) return text;
    return text.substr(0, start) + path.string() + text.substr(end);
  }

  Texts values_of(const Setting& setting, const YAML::Node& node) {
    if (!node.IsSequence()) return {value_of(setting, node)};
    if (node.size() > kMaxBatchPictures)
      throw InputError("The list is longer than the limit of ", kMaxBatchPictures, ".");
    Texts values;
    for (const YAML::Node& entry : node) {
      with_location(std::string(setting.name), entry.Mark(),
                    [&] { values.push_back(entry.IsNull() ? "" : value_of(setting, entry)); });
    }
    return values;
  }

  void read_entry(const std::string& key, const YAML::Node& value) {
    if (key == "version" || key == "extends") return;
    if (key == "description") {
      preset_.description = trimmed(text_of(value));
    } else if (key == "job") {
      preset_.job = text_of(value);
      if (std::ranges::count(kPresetJobs, preset_.job) == 0)
        throw InputError("The job must be one of ", join(kPresetJobs), ".");
    } else if (key == "sweep") {
      if (value.IsNull())
        std::erase_if(preset_.axes, [](const Axis& axis) { return axis.is_swept; });
      if (!value.IsNull() && !value.IsMap())
        throw InputError("It takes settings, each with a list or a range.");
      each_entry(value, [this](const std::string& name, const YAML::Node& values) {
        read_axis(name, values);
      });
    } else {
      read_setting(
          setting_named(preset_, key, {"version", "extends", "description", "job", "sweep"}),
          value);
    }
  }

  void read_setting(const Setting& setting, const YAML::Node& value) {
    const std::string name(setting.name);
    if (!note_use(name, false, value)) return;
    if (name == "output") preset_.output_root = folder_;
    if (value.IsNull()) return preset_.set(name, {});
    if (setting.is_list()) {
      Texts entries = values_of(setting, value);
      std::erase(entries, "");
      return preset_.set(name, entries);
    }
    // YAML reads the prompt "[a|b]" as a list with one entry.
    const bool looks_like_text =
        name == "prompt" && value.size() == 1 && value.Style() == YAML::EmitterStyle::Flow;
    if (!value.IsSequence() || !is_swept_as_list(setting) || looks_like_text || value.size() == 0)
      return preset_.set(name, value_of(setting, value));
    preset_.set_axis({name, values_of(setting, value), false});
  }

  void read_axis(const std::string& name, const YAML::Node& values) {
    const Setting& setting = FieldPath::parse(name) ? find_setting(name, preset_.declarations)
                                                    : setting_named(preset_, name);
    if (!can_be_swept(setting))
      throw InputError("The setting ", setting.name,
                       " is not one picture's, so it cannot be swept.");
    if (!note_use(name, true, values)) return;
    if (values.IsNull()) return preset_.set(name, {});
    Axis axis{name, values.IsMap() ? range_of(values) : values_of(setting, values)};
    if (axis.values.empty()) throw InputError("The list is empty.");
    for (const std::string& value : values.IsMap() ? axis.values : Texts())
      check_value(setting, value);
    preset_.set_axis(std::move(axis));
  }

  Texts range_of(const YAML::Node& range) {
    std::map<std::string, double> numbers{{"step", 1}};
    each_entry(range, [&](const std::string& key, const YAML::Node& value) {
      if (key != "from" && key != "to" && key != "step")
        throw InputError("A range has from, to and step.");
      const std::optional<double> number = parse_number(text_of(value));
      if (!number) throw InputError("It must be a number.");
      numbers[key] = *number;
    });
    if (numbers.size() < 3) throw InputError("A range needs from and to.");
    return range_values(numbers["from"], numbers["to"], numbers["step"]);
  }

  Preset& preset_;
  fs::path folder_;
  std::string origin_;
  int64_t expanded_bytes_ = 0;
  /// The settings that have been given a value, each with whether that was under sweep.
  std::set<std::pair<std::string, bool>> uses_;
};

void check_keys_apply_to_job(const Preset& preset) {
  const AnyRequest request = request_for_job(preset.job);
  // A preset may extend one for pictures, so most settings of pictures are accepted and ignored.
  const auto applies = [&](const std::string& key) {
    const Setting& setting = find_setting(key, preset.declarations);
    if (preset.job == "train")
      return key != "check" && (setting.applies_to(request) || setting.scope == Scope::Engine);
    if (preset.job == "embed" && (key == "image" || key == "prompt")) return false;
    return setting.applies_to(request) || setting.scope != Scope::Job;
  };
  for (const auto& entry : preset.settings.items()) {
    if (!applies(entry.key()))
      throw InputError("In the preset ", preset.name, ", the key ", entry.key(),
                       " has no meaning for the job ", preset.job, ".");
  }
  for (const Axis& axis : preset.axes) {
    if (preset.makes_pictures() ||
        ((preset.job == "compile" || preset.job == "tune") && axis.name == "size"))
      continue;
    throw InputError("In the preset ", preset.name, ", the job ", preset.job,
                     " cannot take several values of ", axis.name, ".");
  }
}

}  // namespace

Preset load_preset(const std::string& source, const Texts& overrides,
                   std::span<const Setting> declarations) {
  const fs::path path = PresetReader::find_preset(source, "");
  Preset preset{.name = path.stem(), .declarations = declarations};
  PresetReader::read_file_into(preset, path, 0);
  PresetReader flags(preset, fs::current_path(), "the flags");
  std::set<std::string> overridden_keys;
  for (const std::string& text : overrides) flags.read_override(text, overridden_keys);
  check_keys_apply_to_job(preset);
  return preset;
}

}  // namespace overpaint
