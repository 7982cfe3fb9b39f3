#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/json.h"

namespace overpaint {

/// A value in a JSON configuration. It remembers its file and key, so that errors can name them.
/// The getters return their `fallback` for a key that is missing or null.
class Config {
 public:
  static Config read(const fs::path& path);
  static Config parse(std::string_view text, const std::string& origin);

  /// Refuses a file whose "version" is above `newest`.
  void require_version(int newest) const;

  Config operator[](const std::string& key) const;

  /// True if the key exists, even with the value null.
  bool present() const { return value_ != nullptr; }
  bool is_set() const;
  bool is_list() const;
  bool is_object() const;

  /// Returns an integer from `least` to `most`. Without a fallback, the key is required.
  int integer(std::optional<int> fallback = {}, int least = 1, int most = 1 << 20) const;
  double number(std::optional<double> fallback = {}) const;
  bool flag(bool fallback) const;
  std::string text(const std::optional<std::string>& fallback = {}) const;
  /// Returns a string without its quotes, any other value as JSON, and "missing" for no value.
  std::string spelling() const;

  std::vector<Config> items() const;
  std::vector<std::string> keys() const;
  /// Returns the items of a list of length `count`, or a single value repeated `count` times.
  std::vector<Config> spread(size_t count) const;

  /// Throws InputError if the value is set and its `spelling` is not `supported`.
  void expect(std::string_view supported) const;
  [[noreturn]] void reject(const std::string& reason) const;

 private:
  Config(std::shared_ptr<const Json> value, std::string origin, std::string key);

  std::shared_ptr<const Json> value_;
  std::string origin_;
  std::string key_;
};

}  // namespace overpaint
