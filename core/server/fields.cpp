#include "server/fields.h"

#include <cmath>

#include "base/json.h"

namespace overpaint::server {
namespace {

/// JSON's true and false compare as the numbers that Python takes them for.
Json as_python_compares(const Json& value) {
  return value.is_boolean() ? Json(value == true ? 1 : 0) : value;
}

/// Returns "20" for 20.0, which a setting for whole numbers would refuse.
std::string setting_text(const Json& value) {
  constexpr double kLargestExact = 0x1p53;
  if (!value.is_number_float()) return bare_text(value);
  const double number = value;
  const bool is_whole = number == std::floor(number) && std::abs(number) < kLargestExact;
  return is_whole ? str(static_cast<int64_t>(number)) : exact_text(number);
}

}  // namespace

bool is_blank(const Json& value) {
  return value.is_string() ? value.get_ref<const std::string&>().empty() : value.empty();
}

std::string brief(const Json& value) {
  constexpr size_t kLongest = 80;
  const std::string text = json_text(value);
  return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

Fields::Fields(Json object, std::string prefix)
    : object_(std::move(object)), prefix_(std::move(prefix)) {
  if (!object_.is_object()) {
    const std::string name = prefix_.substr(0, prefix_.size() - 1);
    throw ApiError(
        kUnprocessable,
        str(name.empty() ? "The request" : "The field " + name, " must be a JSON object."), name);
  }
}

Fields Fields::of_body(std::string_view body) {
  Json object = parse_json(body, "the request");
  // `parse_json` reads these as null, which would give a field its default unawares.
  if ((contains(body, "NaN") || contains(body, "Infinity")) && !Json::accept(body))
    throw ApiError(kUnprocessable, "The request has NaN or Infinity, which no field takes.");
  return Fields(std::move(object));
}

const Json& Fields::value(const std::string& name) {
  static const Json missing;
  read_.insert(name);
  return object_.contains(name) ? object_[name] : missing;
}

std::optional<std::string> Fields::text(const std::string& name) {
  const Json& given = value(name);
  if (given.is_structured()) throw error(name, "must be a text");
  std::string words = given.is_null() ? "" : bare_text(given);
  return words.empty() ? std::nullopt : std::optional(std::move(words));
}

std::optional<double> Fields::number(const std::string& name) {
  const Json given = as_python_compares(value(name));
  if (is_blank(given)) return std::nullopt;
  if (const std::optional<double> parsed = parse_number(trimmed(bare_text(given)))) return parsed;
  throw error(name, "must be a number, not " + brief(given));
}

int Fields::integer(const std::string& name, int fallback, int least, int most) {
  const double given = number(name).value_or(fallback);
  if (given < least || given > most || given != std::floor(given))
    throw error(name, str("must be a whole number from ", least, " to ", most, ", not ", given));
  return static_cast<int>(given);
}

bool Fields::flag(const std::string& name, bool fallback) {
  const std::optional<std::string> given = text(name);
  if (!given) return fallback;
  const std::string word = lower_case(*given);
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  throw error(name, "must be true or false, not " + brief(value(name)));
}

int Fields::choice(const std::string& name, const Texts& names, int fallback) {
  const std::optional<std::string> given = text(name);
  if (!given) return fallback;
  for (int index = 0; index < std::ssize(names); ++index) {
    if (lower_case(*given) == lower_case(names[index]) || parse_number(*given) == index)
      return index;
  }
  throw error(name, str("cannot be ", brief(value(name)), ": Overpaint has only ", join(names)));
}

const Json& Fields::list(const std::string& name) {
  static const Json empty = Json::array();
  const Json& given = value(name);
  if (!given.is_null() && !given.is_array()) throw error(name, "must be a list");
  return given.is_null() ? empty : given;
}

Fields Fields::object(const std::string& name) {
  const Json& given = value(name);
  return Fields(given.empty() ? Json::object() : given, path_of(name) + ".");
}

void Fields::assign(const std::string& name, const char* setting, Request& request) try {
  if (text(name)) find_setting(setting).assign(request, setting_text(value(name)));
} catch (const InputError& cause) {
  throw ApiError(kUnprocessable,
                 str("The field ", path_of(name), " cannot be used. ", cause.what()),
                 path_of(name));
}

void Fields::require_default(const std::string& name, const std::vector<Json>& harmless) {
  const Json& given = value(name);
  if (is_blank(given)) return;
  const auto is_given = [&](const Json& each) {
    return as_python_compares(each) == as_python_compares(given) ||
           bare_text(each) == bare_text(given);
  };
  if (std::ranges::none_of(harmless, is_given))
    throw error(name,
                str("is ", brief(given), ", which would change the picture and is not supported"));
}

void Fields::ignore(std::initializer_list<const char*> names) {
  read_.insert(names.begin(), names.end());
}

Texts Fields::unread() const {
  Texts names;
  for (const auto& [name, given] : object_.items()) {
    if (!read_.contains(name) && !given.is_null()) names.push_back(name);
  }
  return names;
}

ApiError Fields::error(const std::string& name, const std::string& reason) const {
  return {kUnprocessable, str("The field ", path_of(name), " ", reason, "."), path_of(name)};
}

}  // namespace overpaint::server
