#include "base/config.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {

Config::Config(std::shared_ptr<const Json> value, std::string origin, std::string key)
    : value_(std::move(value)), origin_(std::move(origin)), key_(std::move(key)) {}

Config Config::read(const fs::path& path) {
  return parse(read_file(path, 64 * kMebibyte), str(path));
}

Config Config::parse(std::string_view text, const std::string& origin) {
  auto root = std::make_shared<const Json>(parse_json(text, origin));
  if (!root->is_object()) throw InputError("The JSON in ", origin, " is not an object.");
  return {std::move(root), origin, ""};
}

void Config::require_version(int newest) const {
  const Config version = (*this)["version"];
  if (version.integer() > newest) {
    version.reject(str("this Overpaint reads only up to version ", newest));
  }
}

Config Config::operator[](const std::string& key) const {
  std::shared_ptr<const Json> child;
  if (is_object() && value_->contains(key)) child = {value_, &value_->at(key)};
  return {std::move(child), origin_, key_.empty() ? key : key_ + "." + key};
}

bool Config::is_set() const { return value_ && !value_->is_null(); }
bool Config::is_list() const { return value_ && value_->is_array(); }
bool Config::is_object() const { return value_ && value_->is_object(); }

int Config::integer(std::optional<int> fallback, int least, int most) const {
  if (!is_set() && fallback) return *fallback;
  const double value = number();
  if (value != std::floor(value) || value < least || value > most) {
    reject(str("must be a whole number from ", least, " to ", most));
  }
  return static_cast<int>(value);
}

double Config::number(std::optional<double> fallback) const {
  if (!is_set() && fallback) return *fallback;
  if (!is_set() || !value_->is_number()) reject("must be a number");
  return value_->get<double>();
}

bool Config::flag(bool fallback) const {
  if (!is_set()) return fallback;
  if (!value_->is_boolean()) reject("must be true or false");
  return value_->get<bool>();
}

std::string Config::text(const std::optional<std::string>& fallback) const {
  if (!is_set() && fallback) return *fallback;
  if (!is_set() || !value_->is_string()) reject("must be text");
  return value_->get<std::string>();
}

std::string Config::spelling() const { return value_ ? bare_text(*value_) : "missing"; }

std::vector<Config> Config::items() const {
  if (!is_list()) reject("must be a list");
  std::vector<Config> result;
  for (const Json& item : *value_) result.push_back({{value_, &item}, origin_, key_});
  return result;
}

std::vector<std::string> Config::keys() const {
  if (!is_object()) reject("must be an object");
  std::vector<std::string> result;
  for (const auto& item : value_->items()) result.push_back(item.key());
  return result;
}

std::vector<Config> Config::spread(size_t count) const {
  if (!is_list()) return {count, *this};
  if (value_->size() != count) reject(str("must have ", count, " entries"));
  return items();
}

void Config::expect(std::string_view supported) const {
  if (is_set() && spelling() != supported && spelling() != str(supported, ".0")) {
    reject("Overpaint does not run such a model");
  }
}

void Config::reject(const std::string& reason) const {
  const bool quoted_number = is_set() && value_->is_string() && parse_number(spelling());
  throw InputError("In ", origin_, ", \"", key_, "\" is ", quoted_number ? "the text " : "",
                   spelling().substr(0, 80), ", but ", reason, ".");
}

}  // namespace overpaint
