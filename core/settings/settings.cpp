#include "settings/settings.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "settings/declarations/declaration.h"

namespace overpaint {
namespace {

[[noreturn]] void refuse(const Setting& setting, const std::string& expected,
                         const std::string& text) {
  throw InputError("The setting ", setting.name, " must be ", expected, ", not ",
                   json_text(text.substr(0, 60)), ".");
}

template <class Number>
bool read_number(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

template <class Number>
bool read_in_range(const Setting& setting, std::string_view text, Number& value) {
  return read_number(text, value) && value >= setting.least && value <= setting.most;
}

/// A choice that ends in ":N" takes a number in place of the N.
bool matches(std::string_view choice, std::string_view text) {
  if (!choice.ends_with(":N")) return choice == text;
  choice.remove_suffix(1);
  uint8_t number = 0;
  return text.starts_with(choice) && read_number(text.substr(choice.size()), number);
}

void read(const Setting& setting, const std::string& text, std::string& value) {
  if (!setting.choices.empty()) {
    if (std::ranges::none_of(setting.choices, [&](auto choice) { return matches(choice, text); })) {
      refuse(setting, "one of " + join(setting.choices), text);
    }
  } else if (const auto size = static_cast<double>(text.size());
             size < setting.least || size > setting.most) {
    throw InputError("The setting ", setting.name, " must hold ", setting.least, " to ",
                     setting.most, " bytes, not ", text.size(), ".");
  }
  value = text;
}

void read(const Setting& setting, const std::string& text, double& value) {
  if (read_in_range(setting, text, value)) return;
  const bool has_comma = text.find(',') != std::string::npos;
  refuse(setting,
         str("a number from ", setting.least, " to ", setting.most,
             has_comma ? " with a decimal point" : ""),
         text);
}

void read(const Setting& setting, const std::string& text, int& value) {
  if (read_in_range(setting, text, value)) return;
  refuse(setting, str("a whole number from ", setting.least, " to ", setting.most), text);
}

void read(const Setting& setting, const std::string& text, uint64_t& value) {
  if (!read_number(text, value)) refuse(setting, str("a whole number from 0 to ", ~0ULL), text);
}

void read(const Setting& setting, const std::string& text, bool& value) {
  if (text != "true" && text != "false") refuse(setting, "true or false", text);
  value = text == "true";
}

void read(const Setting& setting, const std::string& text, Size& value) {
  for (const std::string_view cross : {"x", "X", "×"}) {
    const size_t at = text.find(cross);
    if (at != std::string::npos && read_in_range(setting, text.substr(0, at), value.width) &&
        read_in_range(setting, text.substr(at + cross.size()), value.height)) {
      return;
    }
  }
  refuse(setting, str("WIDTHxHEIGHT with sides from ", setting.least, " to ", setting.most), text);
}

void read(const Setting&, const std::string& text, PictureFile& value) {
  value = read_picture_file(text);
}

void read(const Setting& setting, const std::string& text, Bytes& value) {
  for (const auto& [unit, factor] : {std::pair("gb", 1e9),
                                     {"g", 1e9},
                                     {"gib", 0x1p30},
                                     {"mb", 1e6},
                                     {"m", 1e6},
                                     {"mib", 0x1p20}}) {
    std::string digits = lower_case(text);
    if (!remove_suffix(digits, unit)) continue;
    remove_suffix(digits, " ");
    const double count = parse_number(digits).value_or(0) * factor;
    if (count < setting.least || count > setting.most) break;
    value.count = std::llround(count);
    return;
  }
  refuse(setting, "an amount such as 6GB or 750MB", text);
}

void read(const Setting& setting, const std::string& text, Texts& values) {
  constexpr size_t kMaxEntries = 256;
  if (values.size() == kMaxEntries) {
    throw InputError("The setting ", setting.name, " takes at most ", kMaxEntries, " entries.");
  }
  read(setting, text, values.emplace_back());
}

Json as_json(const auto& value) { return value; }
Json as_json(const Size& size) { return size.text(); }
Json as_json(const Bytes& bytes) {
  return exact_text(static_cast<double>(bytes.count) / 1e6) + "MB";
}
Json as_json(const PictureFile& picture) { return picture.name; }

void copy_if_unset(const Setting& setting, const RequestRef& to, const RequestView& from) {
  std::visit(
      [&]<class Pointer>(Pointer target) {
        const Pointer source = std::get<Pointer>(setting.find_member(from));
        if (target && source && !*target) *target = *source;
      },
      setting.find_member(to));
}

}  // namespace

std::span<const Setting> all_settings() {
  static const std::vector<Setting> settings = [] {
    using namespace declarations;
    std::vector<Setting> all;
    for (const auto table : {model_settings, addition_settings, picture_settings, engine_settings,
                             job_settings, training_settings}) {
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

void Setting::assign(const RequestRef& request, const std::string& text) const {
  std::visit(
      [&]<class T>(std::optional<T>* member) {
        T value = member ? member->value_or(T{}) : T{};
        read(*this, text, value);
        if (member) *member = std::move(value);
      },
      find_member(request));
}

const Setting& find_setting(std::string_view name, std::span<const Setting> declarations) {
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

void read_settings(const Config& settings, const RequestRef& request) {
  for (const std::string& name : settings.keys()) {
    const Setting& setting = find_setting(name, request.declarations);
    if (setting.holds<PictureFile>()) settings[name].reject("a picture cannot be named here");
    const Config value = settings[name];
    for (const Config& entry :
         setting.holds<Texts>() && value.is_list() ? value.items() : std::vector{value}) {
      if (entry.is_set()) setting.assign(request, entry.spelling());
    }
  }
}

void read_json_settings(const Json& settings, const RequestRef& request) {
  Json without_pictures = settings;
  for (const Setting& setting : request.declarations) {
    if (setting.holds<PictureFile>() && settings.is_object())
      without_pictures.erase(std::string(setting.name));
  }
  read_settings(Config::parse(json_text(without_pictures), "the settings"), request);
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

}  // namespace overpaint
