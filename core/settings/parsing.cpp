// Turns the text that a user typed into a setting's value.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "settings/settings.h"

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

void read(const Setting&, const std::string& text, PictureFile& value) { value = {text, nullptr}; }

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

void read(const Setting& setting, const std::string& text, Record& record) {
  const Json given = setting.record_fields(text);
  for (const auto& entry : given.items()) {
    const Setting& field = setting.find_field(entry.key());
    field.assign_field(record, bare_text(entry.value()));
  }
  const std::string required(setting.fields.front().name);
  if (!given.contains(required))
    throw InputError("Each entry of the setting ", setting.name, " needs its ", required, ".");
}

template <class T>
void read(const Setting& setting, const std::string& text, std::vector<T>& values) {
  constexpr size_t kMaxEntries = 256;
  if (values.size() == kMaxEntries) {
    throw InputError("The setting ", setting.name, " takes at most ", kMaxEntries, " entries.");
  }
  read(setting, text, values.emplace_back());
}

}  // namespace

void Setting::assign_without_loading(const RequestRef& request, const std::string& text) const {
  std::visit(
      [&]<class T>(std::optional<T>* member) {
        T value = member ? member->value_or(T{}) : T{};
        read(*this, text, value);
        if (member) *member = std::move(value);
      },
      find_member(request));
}

void Setting::assign(const RequestRef& request, const std::string& text) const {
  assign_without_loading(request, text);
  if (has_pictures()) load_pictures(request);
}

void Setting::assign_field(Record& record, const std::string& text) const {
  std::visit(
      [&]<class T>(std::optional<T>*) {
        if constexpr (kIsAlternative<T, Record::Value>) {
          T value{};
          read(*this, text, value);
          record.fields[std::string(name)] = std::move(value);
        }
      },
      find_member({}));
}

const Setting& Setting::find_field(std::string_view field_name) const {
  std::vector<std::string_view> names;
  for (const Setting& field : fields) {
    if (field.name == field_name) return field;
    names.push_back(field.name);
  }
  throw InputError("The setting ", name, " has the fields ", join(names), ", and none named ",
                   field_name.substr(0, 60), ".");
}

Json Setting::record_fields(const std::string& text) const {
  if (text.starts_with('{')) return parse_json(text, str("the setting ", name));
  return Json::object({{fields.front().name, text}});
}

std::string Setting::record_text(const Json& values) const {
  Record checked;
  read(*this, json_text(values), checked);
  return compact_form ? compact_form(values) : json_text(values);
}

Texts join_record_words(const Texts& words, std::span<const Setting> declarations) {
  Texts joined;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    joined.push_back(word);
    const std::string flag = word.substr(0, word.find('='));
    const auto setting = std::ranges::find_if(declarations, [&](const Setting& declared) {
      return !declared.fields.empty() && flag == str("--", declared.name);
    });
    if (setting == declarations.end()) continue;
    // The first field's value follows the flag's "=", or is the next word.
    const bool has_value = word != flag;
    if (!has_value && ++at == words.size()) break;
    if (!has_value) joined.push_back(words[at]);
    const size_t start = has_value ? flag.size() + 1 : 0;
    Json values = Json::object();
    const auto take_named = [&](const std::string& text) {
      const std::string field = text.substr(0, text.find('='));
      if (field == text || std::ranges::count(setting->fields, field, &Setting::name) == 0)
        return false;
      if (!values.emplace(field, text.substr(field.size() + 1)).second)
        throw InputError("The field ", field, " of ", flag, " is given twice.");
      return true;
    };
    const bool is_first_named = take_named(joined.back().substr(start));
    if (!is_first_named)
      values[std::string(setting->fields.front().name)] = joined.back().substr(start);
    while (at + 1 < words.size() && take_named(words[at + 1])) ++at;
    if (is_first_named || values.size() > 1)
      joined.back().replace(start, std::string::npos, setting->record_text(values));
  }
  return joined;
}

}  // namespace overpaint
