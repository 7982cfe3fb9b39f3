#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/json.h"

namespace overpaint {

/// A value in a JSON configuration that knows where it stands, so that a wrong one is reported by
/// file and key. A key that is missing or null gives the fallback.
class Config {
 public:
  static Config read(const fs::path& path);
  static Config parse(std::string_view text, const std::string& origin);

  /// Refuses a file whose "version" is above `newest`.
  void require_version(int newest) const;

  Config operator[](const std::string& key) const;

  /// Whether the key was written at all, even as null.
  bool present() const { return value_ != nullptr; }
  bool is_set() const;
  bool is_list() const;
  bool is_object() const;

  /// A whole number from `least` to `most`. Without a fallback, it is required.
  int integer(std::optional<int> fallback = {}, int least = 1, int most = 1 << 20) const;
  double number(std::optional<double> fallback = {}) const;
  bool flag(bool fallback) const;
  std::string text(const std::optional<std::string>& fallback = {}) const;
  /// The text of a string, and the JSON of anything else.
  std::string spelling() const;

  std::vector<Config> items() const;
  std::vector<std::string> keys() const;
  /// The `count` items of a list, or `count` times a single value.
  std::vector<Config> spread(size_t count) const;

  /// Refuses any value but the one that we run, given as its `spelling`.
  void expect(std::string_view supported) const;
  [[noreturn]] void reject(const std::string& reason) const;

 private:
  Config(std::shared_ptr<const Json> value, std::string origin, std::string key);

  std::shared_ptr<const Json> value_;
  std::string origin_;
  std::string key_;
};

}  // namespace overpaint
