#pragma once

#include "weights/source.h"

namespace overpaint {

/// A view into one of a torch.save archive's storages, in elements.
struct PickledTensor {
  std::string storage;
  /// As ElementType's `torch_name`.
  std::string type;
  int64_t offset = 0;
  Sizes shape;
  Sizes strides;
  /// From its first element to its last.
  int64_t span = 0;
};

struct PickleContents {
  /// By the keys that lead to each, joined with dots and without "state_dict.".
  std::map<std::string, PickledTensor> tensors;
  /// The texts of the outermost dictionary.
  std::map<std::string, std::string> texts;
};

/// Finds the tensors in what torch.save pickled, and passes over all else. Throws InputError.
PickleContents find_pickled_tensors(std::string_view bytes, const std::string& origin);

}  // namespace overpaint
