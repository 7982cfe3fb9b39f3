// Reads Python's pickle format as data. It imports, calls and constructs nothing: a call is kept
// as a record of what would have been called with which arguments.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/errors.h"

namespace overpaint::pickle {

constexpr int64_t kMaxBytes = 100'000'000;
constexpr size_t kMaxObjects = 4'000'000;
constexpr size_t kMaxDepth = 64;

struct Object {
  enum class Kind : uint8_t { Other, Integer, Text, Global, Sequence, Dictionary, Call, Stored };

  Kind kind = Kind::Other;
  int64_t integer = 0;
  /// A string's contents, or a global's name without its module. Points into the pickle's bytes.
  std::string_view text = {};
  /// A sequence's items, a call's callable and arguments, or a stored object's persistent id.
  std::vector<const Object*> items = {};
  /// Alternating keys and values. The result of a call, such as an OrderedDict, may have them too.
  std::vector<const Object*> entries = {};
  /// The argument that Python would pass to the object's __setstate__.
  const Object* state = nullptr;
};

/// Owns all of a pickle's objects, since they may be shared and may form cycles.
struct Document {
  std::deque<Object> objects;
  const Object* root = nullptr;
  /// The pickle's length in bytes.
  int64_t size = 0;
};

/// Thrown when the bytes end before the pickle does.
class Truncated : public InputError {
 public:
  using InputError::InputError;
};

/// Reads the pickle that `bytes` begin with. Throws InputError, naming `origin`.
Document read(std::string_view bytes, const std::string& origin);

}  // namespace overpaint::pickle
