#pragma once

#include "weights/pickle.h"
#include "weights/source.h"

namespace overpaint {

/// A view into a storage that torch.save wrote. Its offset, strides and span count elements.
struct PickledTensor {
  std::string storage;
  /// The dtype, as in ElementType::torch_name.
  std::string type;
  int64_t offset = 0;
  Sizes shape;
  Sizes strides;
  /// How many elements of the storage lie from the tensor's first to its last, inclusive.
  int64_t span = 0;
};

struct PickleContents {
  /// The tensors by name: the dictionary keys that lead to each, joined by dots, less "state_dict".
  std::map<std::string, PickledTensor> tensors;
  /// The string values of the outermost dictionary.
  std::map<std::string, std::string> texts;
};

/// Finds the tensors in a pickle from torch.save, and ignores everything else. Throws InputError.
PickleContents find_pickled_tensors(const pickle::Document& document, const std::string& origin);

struct PickledStorage {
  /// The storage class, such as "HalfStorage".
  std::string type;
  int64_t elements = 0;
};

/// Returns every storage that the pickle refers to, by key, even if no named tensor uses it.
std::map<std::string, PickledStorage> find_pickled_storages(const pickle::Document& document,
                                                            const std::string& origin);

/// Access to one storage in a file.
struct StorageBytes {
  int64_t size = 0;
  std::function<void(int64_t offset, void* destination, int64_t bytes)> read;
};

/// Adds the tensors to `source`, without reading them. `open_storage` is called with a storage's
/// key. Throws InputError if a tensor reaches beyond its storage.
void add_pickled_tensors(WeightSource& source, PickleContents contents,
                         const std::function<StorageBytes(const std::string&)>& open_storage);

}  // namespace overpaint
