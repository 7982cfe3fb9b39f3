// Guards against the pitfalls of YAML and yaml-cpp.
#pragma once

#include <yaml-cpp/yaml.h>

#include "settings/request.h"

namespace overpaint {

/// The text's one document, or a null node if it has none. Throws YAML::Exception.
YAML::Node parse_one_document(const std::string& text);

/// Text next to a value that YAML does not read as part of the value.
struct DroppedText {
  /// Counted from 0, as in YAML::Mark.
  int line = 0;
  /// A comment from its "#" on, or a tag from its "!" on.
  std::string text;
  /// True for a comment with two spaces before the "#" and one after it.
  bool looks_deliberate = false;
};

/// Finds the tags and comments next to the unquoted values of a map's entry. `lines` is the text
/// that the nodes were parsed from.
std::vector<DroppedText> find_dropped_text(const YAML::Node& key, const YAML::Node& value,
                                           const Texts& lines);

}  // namespace overpaint
