#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "base/files.h"
#include "graph/graph.h"

namespace at {
class Tensor;
}

namespace overpaint {

/// The most tensors that a file may list.
constexpr size_t kMaxTensors = 100'000;

using Sizes = std::vector<int64_t>;

struct QuantisedMatrix;

/// Copies a tensor to the GPU.
using Upload = std::function<at::Tensor(const at::Tensor&)>;

/// Reads a tensor's values, as a new fp32 tensor on the CPU.
struct TensorReader {
  TensorReader() = default;
  template <class Read>
    requires(!std::is_same_v<Read, TensorReader>)
  TensorReader(Read read_whole) : whole(std::move(read_whole)) {}

  at::Tensor operator()() const;

  std::function<at::Tensor()> whole;
  /// Reads a range of the first axis. It is empty if only the whole tensor can be read.
  std::function<at::Tensor(int64_t first, int64_t count)> rows;
  /// Maps the bytes that the file has. It is empty unless those are the tensor's, in its `type`.
  std::function<at::Tensor()> mapped;
  /// Set if the values are computed, as with a LoRA, and a GPU can do that: gives them there.
  std::function<at::Tensor(const Upload&)> on_gpu;
  /// Set if a kernel can read the same values without widening them first.
  std::shared_ptr<const QuantisedMatrix> quantised;
};

/// A tensor whose shape is known, and whose values are read on demand.
struct StoredTensor {
  Sizes shape;
  /// Gives as many elements as `shape` has.
  TensorReader read;
  /// The dtype in the file, by its safetensors name, such as "F16".
  std::string type = "F32";
  /// A hash that identifies the values: tensors with equal versions have equal values.
  size_t version = 0;

  int64_t elements() const;
  /// Like `read`, but floating-point values may be the file's own, in its type and read-only.
  at::Tensor read_as_stored() const;
  /// The values as a new fp32 tensor on the GPU.
  at::Tensor read_on_gpu(const Upload& upload) const;
  /// A range of the first axis, as a tensor of its own.
  StoredTensor rows(int64_t first, int64_t count) const;
  /// Reads those rows of a matrix, and no others if the file allows that.
  at::Tensor gather(std::span<const int> indices) const;
  /// Reads all of its values through a function of a range of rows from now on.
  void read_by_rows(const std::function<at::Tensor(int64_t first, int64_t count)>& read_rows);
};

/// Returns the version that a tensor has after the edit that `change` describes.
size_t next_version(size_t version, const std::string& change);

/// Where a network's weights come from: a file, its shards or a seed.
struct WeightSource {
  /// The source's name in error messages, such as a quoted path.
  std::string origin;
  std::map<std::string, StoredTensor> tensors = {};
  /// The file's text metadata.
  std::map<std::string, std::string> metadata = {};
  /// The files that the tensors are read from, each with its `file_stamp` when it was opened.
  std::map<fs::path, std::string> files = {};
  /// Messages for the user about harmless flaws in the files.
  std::vector<std::string> warnings = {};

  /// Returns an empty source, to which `add` adds the file's tensors.
  static WeightSource of_file(const fs::path& path);
  /// Adds a tensor of the source's file, and gives it a version. Throws InputError above the limit.
  void add(const std::string& name, StoredTensor tensor);

  /// Throws InputError unless each of `weights` is present with its shape. Reads no data.
  void require(const std::vector<Weight>& weights) const;
  at::Tensor read(const Weight& weight) const;

  bool has(const std::string& name) const { return tensors.contains(name); }
  bool has_prefix(const std::string& prefix) const;
  /// Returns the length of a tensor's axis. Throws InputError unless it exists and is 1 to 2^20.
  int size(const std::string& name, size_t axis) const;
  /// Counts the consecutive prefixes "<prefix>0.", "<prefix>1." and so on that tensors have.
  int count_numbered(const std::string& prefix) const;
  /// The same, but throws InputError unless there are 1 to `limit`.
  int count_blocks(const std::string& prefix, int limit) const;
  /// Returns the metadata value for `key`, or "" if there is none.
  std::string note(const std::string& key) const;

  /// Returns the CRC-32 of each weight's values, each preceded by a space. Unlike `version`, the
  /// result does not depend on the files' names or times.
  std::string checksums(const std::vector<Weight>& weights) const;
  size_t version() const;
  bool files_are_unchanged() const;

  /// Renames each tensor to what `new_name` returns for its name.
  void rename(const std::function<std::string(std::string)>& new_name);
  /// Moves the tensors whose names start with `prefix` into a new source, without that prefix.
  WeightSource take(const std::string& prefix);
  /// Adds the tensors of `other`, replacing any of the same name.
  void absorb(WeightSource other);
};

/// Compares shapes without trailing axes of size 1, which files may drop from a 1x1 convolution.
bool same_shape(Sizes first, Sizes second);

/// Random weights that keep activations near unit size. Each depends on its name and `seed` alone.
WeightSource seeded_weights(const std::vector<Weight>& weights, uint64_t seed);

}  // namespace overpaint
