#include "settings/settings.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "settings/declarations/declaration.h"

namespace overpaint {
namespace {

Json as_json(const auto& value) { return value; }
Json as_json(const Size& size) { return size.text(); }
Json as_json(const Bytes& bytes) {
  return exact_text(static_cast<double>(bytes.count) / 1e6) + "MB";
}
Json as_json(const PictureFile& picture) { return picture.name; }
Json as_json(const Record& record) {
  Json object = Json::object();
  for (const auto& [name, value] : record.fields)
    object[name] = std::visit([](const auto& typed) { return as_json(typed); }, value);
  return object;
}
template <class T>
Json as_json(const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(as_json(value));
  return list;
}

/// Adds the pictures in a value to `found`. `place` says where the value is.
template <class T>
void collect_pictures(T& value, const PictureInRequest& place,
                      std::vector<PictureInRequest>& found) {
  const auto below = [&](const auto& part) {
    return PictureInRequest{place.setting, str(place.key, "/", part), nullptr};
  };
  if constexpr (std::is_same_v<T, PictureFile>) {
    found.push_back({place.setting, place.key, &value});
  } else if constexpr (std::is_same_v<T, Record>) {
    for (auto& [name, field] : value.fields) {
      if (auto* picture = std::get_if<PictureFile>(&field))
        collect_pictures(*picture, below(name), found);
    }
  } else if constexpr (std::is_same_v<T, PictureFiles> || std::is_same_v<T, Records>) {
    for (size_t at = 0; at < value.size(); ++at) collect_pictures(value[at], below(at), found);
  }
}

void copy_if_unset(const Setting& setting, const RequestRef& to, const RequestView& from) {
  std::visit(
      [&]<class Pointer>(Pointer target) {
        const Pointer source = std::get<Pointer>(setting.find_member(from));
        if (target && source && !*target) *target = *source;
      },
      setting.find_member(to));
}

void assign_to_records(const FieldPath& path, const RequestRef& request, const std::string& text) {
  const Setting& list = find_setting(path.setting, request.declarations);
  auto* records = std::get<std::optional<Records>*>(list.find_member(request));
  if (!records || !*records || (*records)->size() < path.number)
    throw InputError("The field ", path.field, " is swept, but there is no ", path.setting,
                     path.number > 0 ? str(" ", path.number) : "", ".");
  for (size_t number = 1; Record & record : **records) {
    if (path.number == number++ || path.number == 0)
      list.find_field(path.field).assign_field(record, text);
  }
}

}  // namespace

std::span<const Setting> all_settings() {
  static const std::vector<Setting> settings = [] {
    using namespace declarations;
    std::vector<Setting> all;
    for (const auto table :
         {model_settings, addition_settings, control_settings, picture_settings, engine_settings,
          job_settings, preprocessor_settings, training_settings}) {
      std::ranges::move(table(), std::back_inserter(all));
    }
    return all;
  }();
  return settings;
}

RequestView::RequestView(const AnyRequest& request)
    : RequestView(std::visit([](const auto& typed) { return RequestView(typed); }, request)) {}

bool Setting::applies_to(const RequestView& request) const {
  return std::visit([](const auto* member) { return member != nullptr; }, find_member(request));
}

bool Setting::has_pictures() const {
  return holds<PictureFile>() || holds<PictureFiles>() ||
         std::ranges::any_of(fields, &Setting::has_pictures);
}

std::optional<FieldPath> FieldPath::parse(std::string_view name) {
  const size_t first = name.find('.');
  const size_t last = name.rfind('.');
  if (first == std::string_view::npos) return std::nullopt;
  const double number =
      first == last ? 0 : parse_number(name.substr(first + 1, last - first - 1)).value_or(0);
  if (first != last && (number < 1 || number > 256 || number != std::floor(number)))
    return std::nullopt;
  return FieldPath{std::string(name.substr(0, first)), static_cast<size_t>(number),
                   std::string(name.substr(last + 1))};
}

const Setting& find_setting(std::string_view name, std::span<const Setting> declarations) {
  if (const auto path = FieldPath::parse(name)) {
    const Setting& list = find_setting(path->setting, declarations);
    if (list.holds<Records>()) return list.find_field(path->field);
  }
  const auto found = std::ranges::find(declarations, name, &Setting::name);
  if (found == declarations.end()) throw InputError("There is no setting named ", name, ".");
  return *found;
}

Json settings_to_json(const RequestView& request) {
  Json object = Json::object();
  for (const Setting& setting : request.declarations) {
    std::visit(
        [&](const auto* member) {
          if (member && *member) object[std::string(setting.name)] = as_json(**member);
        },
        setting.find_member(request));
  }
  return object;
}

std::vector<PictureInRequest> pictures_of(const RequestView& request) {
  std::vector<PictureInRequest> found;
  for (const Setting& setting : request.declarations) {
    std::visit(
        [&](auto* member) {
          if (member && *member)
            collect_pictures(**member, {setting.name, std::string(setting.name), nullptr}, found);
        },
        setting.find_member(request));
  }
  return found;
}

void load_pictures(const RequestRef& request) {
  for (const PictureInRequest& picture : pictures_of(request)) {
    if (!picture.file->bytes) *picture.file = read_picture_file(picture.file->name);
  }
}

void read_settings(const Config& settings, const RequestRef& request,
                   const std::map<std::string, Blob>& attached) {
  for (const std::string& name : settings.keys()) {
    const Setting& setting = find_setting(name, request.declarations);
    const Config value = settings[name];
    for (const Config& entry :
         setting.is_list() && value.is_list() ? value.items() : std::vector{value}) {
      if (!entry.is_set()) continue;
      const std::string text = entry.spelling();
      const bool is_record = entry.is_object() && !setting.fields.empty();
      setting.assign_without_loading(
          request, is_record ? setting.record_text(setting.record_fields(text)) : text);
    }
  }
  for (const auto& [setting, key, file] : pictures_of(request)) {
    if (attached.contains(key)) file->bytes = attached.at(key);
    if (!file->bytes) settings[std::string(setting)].reject("a picture cannot be named here");
  }
}

void read_stored_settings(const Json& settings, const RequestRef& request) {
  Json without_pictures = settings;
  for (const Setting& setting : request.declarations) {
    if (setting.has_pictures() && settings.is_object())
      without_pictures.erase(std::string(setting.name));
  }
  read_settings(Config::parse(json_text(without_pictures), "the settings"), request);
}

void read_settings_with_paths(const Json& settings, const RequestRef& request) {
  for (const auto& [name, values] : settings.items()) {
    const Setting& setting = find_setting(name, request.declarations);
    if (FieldPath::parse(name)) continue;
    for (const Json& value : values) setting.assign_without_loading(request, bare_text(value));
  }
  // A field of one record overrides that field of all.
  for (const bool is_numbered : {false, true}) {
    for (const auto& [name, value] : settings.items()) {
      const std::optional<FieldPath> path = FieldPath::parse(name);
      if (path && (path->number > 0) == is_numbered)
        assign_to_records(*path, request, bare_text(value));
    }
  }
}

Request settings_of(Scope scope, const Request& request) {
  Request part;
  for (const Setting& setting : all_settings()) {
    if (setting.scope == scope) copy_if_unset(setting, part, request);
  }
  return part;
}

void fill_unset(const RequestRef& request, const RequestView& defaults) {
  for (const Setting& setting : request.declarations) copy_if_unset(setting, request, defaults);
}

std::vector<const Setting*> settings_in(FormGroup group) {
  std::vector<const Setting*> members;
  for (const Setting& setting : all_settings()) {
    if (setting.label.group == group) members.push_back(&setting);
  }
  std::ranges::sort(members, {}, [](const Setting* setting) { return setting->label.order; });
  return members;
}

}  // namespace overpaint
