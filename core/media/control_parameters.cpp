#include "media/control_parameters.h"

#include <QRegularExpression>
#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "settings/controls.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

using Spellings = std::vector<std::pair<std::string_view, std::string_view>>;

/// Each field with its key.
const Spellings& field_keys() {
  static const Spellings keys{{"preprocess", "Module"},
                              {"file", "Model"},
                              {"prompt", "Prompt"},
                              {"strength", "Weight"},
                              {"low", "Threshold A"},
                              {"high", "Threshold B"},
                              {"start", "Guidance Start"},
                              {"end", "Guidance End"},
                              {"mode", "Control Mode"},
                              {"type", "Type"},
                              {"depth-model", "Depth Model"},
                              {"encoder", "Encoder"},
                              {"image", "Image"},
                              {"mask", "Mask"}};
  return keys;
}

/// The choices that A1111 spells otherwise.
const Spellings& a1111_choices() {
  static const Spellings names{{"none", "None"},
                               {"drawing", "invert (from white bg & black line)"},
                               {"lineart", "lineart_standard (from white bg & black line)"},
                               {"lineart", "lineart_standard"},
                               {"scribble", "scribble_xdog"},
                               {"depth", "depth_anything_v2"},
                               {"drawing", "invert"},
                               {"balanced", "Balanced"},
                               {"prompt", "My prompt is more important"},
                               {"control", "ControlNet is more important"}};
  return names;
}

std::string parameter_of(std::string_view field, const Json& value) {
  // A picture is recorded as being there, and a file by its name alone.
  if (field == "image" || field == "mask") return "own";
  const std::string text = value.is_number() ? exact_text(value) : bare_text(value);
  if (field == "file" || field == "encoder" || field == "depth-model") return control_label(text);
  const auto spelling = std::ranges::find(a1111_choices(), text, &Spellings::value_type::first);
  return (field == "preprocess" || field == "mode") && spelling != a1111_choices().end()
             ? std::string(spelling->second)
             : text;
}

/// Returns false if the record cannot take the value.
bool take_field(Record& record, const Setting& list, const std::string& key, std::string text) try {
  static const QRegularExpression hash(R"( ?\[[0-9a-fA-F]{8,12}\]$)");
  const auto known = std::ranges::find(field_keys(), key == "preprocessor" ? "module" : key,
                                       [](const auto& pair) { return lower_case(pair.second); });
  if (known == field_keys().end()) return false;
  const Setting& field = list.find_field(known->first);
  const auto choice = std::ranges::find(a1111_choices(), text, &Spellings::value_type::second);
  if (!field.choices.empty() && choice != a1111_choices().end()) text = choice->first;
  if (field.name == "file") text = QString::fromStdString(text).remove(hash).toStdString();
  field.assign_field(record, field.has_pictures() ? std::string(field.name) : text);
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace

std::vector<std::pair<std::string, ParameterPairs>> control_parameters(
    const ControlSettings& settings) {
  const Json lists = settings_to_json(controls_alone(settings));
  std::vector<std::pair<std::string, ParameterPairs>> units;
  for (const auto& [setting, title] :
       Spellings{{"control", "ControlNet"}, {"ip-adapter", "IP-Adapter"}, {"region", "Region"}}) {
    for (int number = 0; const Json& record : lists.value(std::string(setting), Json::array())) {
      ParameterPairs& pairs =
          units.emplace_back(str(title, " ", number++), ParameterPairs()).second;
      for (const auto& [field, key] : field_keys()) {
        if (record.contains(field))
          pairs.emplace_back(key, parameter_of(field, record[std::string(field)]));
      }
    }
  }
  return units;
}

bool is_control_key(const std::string& key) {
  static const QRegularExpression pattern(R"(^(ControlNet|(ControlNet|IP-Adapter|Region) \d+)$)");
  return QString::fromStdString(key).contains(pattern);
}

void take_control(Provenance& found, const std::string& key, const ParameterPairs& pairs,
                  bool has_input) {
  static const std::set<std::string> harmless{"processor res",     "pixel perfect",
                                              "low vram",          "hr option",
                                              "save detected map", "resize mode: Crop and Resize"};
  const auto module = std::ranges::find_if(pairs, [](const auto& pair) {
    return pair.first == "Module" || pair.first == "preprocessor";
  });
  const std::string module_name = module == pairs.end() ? "" : module->second;
  // A1111 has its IP-Adapters among its ControlNets.
  const bool is_foreign_adapter = module_name.starts_with("ip-adapter");
  const bool is_adapter = key.starts_with("IP-Adapter") || is_foreign_adapter;
  const Setting& list = find_setting(key.starts_with("Region") ? "region"
                                     : is_adapter              ? "ip-adapter"
                                                               : "control");

  Record record;
  Texts passed_over;
  for (const auto& [typed_key, text] : pairs) {
    const std::string name = lower_case(typed_key);
    // A1111 writes thresholds for every module, and an IP-Adapter's mode as balanced.
    const bool is_unused =
        (name.starts_with("threshold") && found.tool != "Overpaint" && module_name != "canny") ||
        (is_foreign_adapter && (text == module_name || text == "Balanced"));
    if (is_unused || harmless.contains(name) || harmless.contains(str(name, ": ", text))) continue;
    // A1111 writes whole numbers as "100.0".
    std::string value = text;
    if (name.starts_with("threshold")) remove_suffix(value, ".0");
    if (!take_field(record, list, name, value)) passed_over.push_back(str(typed_key, ": ", text));
  }
  // A1111's reference modules have no model.
  if (record.value_or<std::string>("file", "") == "None") return found.pass_over(key, module_name);
  if (!record.fields.contains(std::string(list.fields.front().name)))
    return found.pass_over(key, join(passed_over));
  if (!passed_over.empty()) found.pass_over(key, join(passed_over));
  // A1111 does not say whose picture a unit had, and in img2img that is usually the input. That
  // serves only if the hint can be made from it.
  const bool takes_input = has_input && !is_adapter && record.fields.contains("preprocess");
  if (found.tool != "Overpaint" && !takes_input && list.name != "region")
    record.fields["image"] = PictureFile{"image", nullptr};
  std::optional<Records>& records =
      *std::get<std::optional<Records>*>(list.find_member(found.settings));
  if (!records) records.emplace();
  records->push_back(std::move(record));
}

}  // namespace overpaint
