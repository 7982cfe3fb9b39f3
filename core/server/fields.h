#pragma once

#include <optional>
#include <set>

#include "server/http.h"
#include "settings/settings.h"

namespace overpaint::server {

/// Reads the fields of a JSON object, and remembers which were read. Like A1111, it takes a number
/// or a flag that was sent as text. A null counts as missing. Every error names its field.
class Fields {
 public:
  /// `prefix` comes before each name in errors, as in "override_settings.".
  explicit Fields(Json object, std::string prefix = {});

  static Fields of_body(std::string_view body);

  /// Returns null for a missing field.
  const Json& value(const std::string& name);
  /// An empty text counts as missing.
  std::optional<std::string> text(const std::string& name);
  std::optional<double> number(const std::string& name);
  int integer(const std::string& name, int fallback, int least, int most);
  bool flag(const std::string& name, bool fallback);
  /// The index of the field's value in `names`. The index itself is accepted too.
  int choice(const std::string& name, const Texts& names, int fallback);
  const Json& list(const std::string& name);
  Fields object(const std::string& name);

  /// Gives the field's value, if it has one, to one of Overpaint's settings.
  void assign(const std::string& name, const char* setting, Request& request);
  /// For what Overpaint cannot do: throws unless the field is missing, empty or one of `harmless`.
  void require_default(const std::string& name, const std::vector<Json>& harmless = {});
  /// For fields that do not change the picture.
  void ignore(std::initializer_list<const char*> names);

  /// The names of the fields that have a value, and were neither read nor ignored.
  Texts unread() const;
  const Json& all() const { return object_; }
  std::string path_of(const std::string& name) const { return prefix_ + name; }
  /// `reason` completes the sentence "The field NAME ...".
  ApiError error(const std::string& name, const std::string& reason) const;

 private:
  Json object_;
  std::string prefix_;
  std::set<std::string> read_;
};

/// True for null, and for an empty text, list or object.
bool is_blank(const Json& value);
/// A value's JSON, cut to a length that suits a message.
std::string brief(const Json& value);

}  // namespace overpaint::server
