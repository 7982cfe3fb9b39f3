#include <yaml-cpp/yaml.h>

#include "base/strings.h"
#include "presets/preset.h"

namespace overpaint {
namespace {

void emit_value(YAML::Emitter& out, const Setting& setting, const Json& value) {
  if (value.is_array()) {
    out << (json_text(value).size() < 60 ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Json& entry : value) emit_value(out, setting, entry);
    out << YAML::EndSeq;
    return;
  }
  if (setting.holds<Records>() && value != Json("")) {
    const Json fields = setting.record_fields(bare_text(value));
    out << YAML::BeginMap;
    for (const auto& [name, field] : fields.items())
      emit_value(out << name, setting.find_field(name), field);
    out << YAML::EndMap;
    return;
  }
  const bool is_text =
      (setting.holds<std::string>() || setting.holds<Texts>()) && setting.choices.empty();
  if (!is_text && value == Json("")) {
    out << YAML::Null;
  } else {
    // Text is quoted, because other YAML readers would read "no" or "007" as a bool or a number.
    out << (is_text ? YAML::DoubleQuoted : YAML::Auto) << bare_text(value);
  }
}

Json schema_of_value(const Setting& setting) {
  if (!setting.fields.empty()) {
    Json record = {{"type", "object"},
                   {"required", Json::array({setting.fields.front().name})},
                   {"additionalProperties", false}};
    for (const Setting& field : setting.fields) {
      Json& property = record["properties"][std::string(field.name)] = schema_of_value(field);
      property["description"] = field.help;
    }
    return {{"anyOf", {schema_of_value(setting.fields.front()), record}}};
  }
  if (!setting.choices.empty()) {
    Json schema = {{"enum", Json::array()}};
    for (const std::string_view choice : setting.choices) {
      if (!choice.ends_with(":N")) schema["enum"].push_back(choice);
    }
    const std::string_view last = setting.choices.back();
    if (!last.ends_with(":N")) return schema;
    return {{"anyOf",
             {schema,
              {{"type", "string"},
               {"pattern", str("^", last.substr(0, last.size() - 1), "[0-9]+$")}}}}};
  }
  if (setting.holds<bool>()) return {{"type", "boolean"}};
  if (setting.holds<uint64_t>()) return {{"type", "integer"}, {"minimum", 0}};
  if (setting.holds<Size>()) return {{"type", "string"}, {"pattern", "^[0-9]+[xX×][0-9]+$"}};
  if (!setting.holds<int>() && !setting.holds<double>())
    return {{"type", {"string", "number", "boolean"}}};
  return {{"type", setting.holds<int>() ? "integer" : "number"},
          {"minimum", setting.least},
          {"maximum", setting.most}};
}

}  // namespace

std::string preset_yaml(const Preset& preset) {
  YAML::Emitter out;
  out << YAML::BeginMap << "version" << kPresetVersion;
  if (!preset.description.empty()) out << "description" << preset.description;
  if (preset.job != "generate") out << "job" << preset.job;
  for (const Setting& setting : preset.declarations) {
    const std::string name(setting.name);
    if (!preset.settings.contains(name)) continue;
    emit_value(out << name, setting,
               name == "output"
                   ? Json(preset.output_root / preset.settings[name].get<std::string>())
                   : preset.settings[name]);
  }
  for (const bool swept : {false, true}) {
    if (std::ranges::count(preset.axes, swept, &Axis::is_swept) == 0) continue;
    if (swept) out << "sweep" << YAML::BeginMap;
    for (const Axis& axis : preset.axes) {
      if (axis.is_swept == swept)
        emit_value(out << axis.name, find_setting(axis.name, preset.declarations), axis.values);
    }
    if (swept) out << YAML::EndMap;
  }
  out << YAML::EndMap;
  return str(out.c_str(), "\n");
}

Json preset_schema(std::span<const Setting> declarations) {
  const Json number = {{"type", "number"}};
  const Json nothing = {{"type", "null"}};
  const Json range = {{"type", "object"},
                      {"properties", {{"from", number}, {"to", number}, {"step", number}}},
                      {"required", Json::array({"from", "to"})},
                      {"additionalProperties", false}};
  Json keys = {{"version", {{"type", "integer"}, {"maximum", kPresetVersion}}},
               {"extends",
                {{"type", "string"}, {"description", "A preset whose keys this one starts from"}}},
               {"description", {{"type", "string"}}},
               {"job", {{"enum", kPresetJobs}}}};
  Json axes = Json::object();
  Json field_axes = Json::object();
  for (const Setting& setting : declarations) {
    const std::string name(setting.name);
    const Json one = schema_of_value(setting);
    const Json list = {{"type", "array"}, {"items", {{"anyOf", {one, nothing}}}}};
    const bool may_be_list = setting.is_list() || is_swept_as_list(setting);
    keys[name] = {{"title", setting.label.title},
                  {"description", setting.help},
                  {"anyOf", may_be_list ? Json{one, list, nothing} : Json{one, nothing}}};
    for (const Setting& field :
         setting.holds<Records>() ? setting.fields : std::vector<Setting>()) {
      const Json value = schema_of_value(field);
      field_axes[str("^", name, R"(\.([0-9]+\.)?)", field.name, "$")] = {
          {"description", field.help},
          {"anyOf", {value, {{"type", "array"}, {"items", value}}, range, nothing}}};
    }
    if (can_be_swept(setting))
      axes[name] = {{"description", setting.help}, {"anyOf", {one, list, range, nothing}}};
  }
  keys["sweep"] = {{"type", Json::array({"object", "null"})},
                   {"properties", axes},
                   {"patternProperties", field_axes},
                   {"additionalProperties", false}};
  return {{"$schema", "http://json-schema.org/draft-07/schema#"},
          {"title", "An Overpaint preset"},
          {"type", "object"},
          {"properties", keys},
          {"additionalProperties", false}};
}

}  // namespace overpaint
