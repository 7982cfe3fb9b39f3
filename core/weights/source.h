#pragma once

#include <functional>
#include <map>
#include <memory>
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

/// A tensor that is listed, and read only when it is asked for.
struct StoredTensor {
  Sizes shape;
  /// Gives a new fp32 tensor on the CPU, with as many elements as `shape`.
  std::function<at::Tensor()> read;
  /// How the file holds it, in safetensors' words, such as "F16".
  std::string type = "F32";
  /// Equal versions mean equal values.
  size_t version = 0;

  int64_t elements() const;
};

/// A version that stands for `version` changed by what `change` describes.
size_t next_version(size_t version, const std::string& change);

/// Where a network's weights come from: a file, its shards or a seed.
struct WeightSource {
  /// Names it in errors.
  std::string origin;
  std::map<std::string, StoredTensor> tensors = {};
  /// The text that the file holds beside its tensors.
  std::map<std::string, std::string> metadata = {};
  /// The files that it reads, each with the stamp that it had when it was opened.
  std::map<fs::path, std::string> files = {};
  /// Sentences on flaws that do no harm.
  std::vector<std::string> warnings = {};

  /// An empty source for a file's tensors.
  static WeightSource of_file(const fs::path& path);
  /// Lists a tensor of that file.
  void add(const std::string& name, StoredTensor tensor);

  /// Throws InputError unless each of `weights` is here with its shape. It reads no data.
  void require(const std::vector<Weight>& weights) const;
  at::Tensor read(const Weight& weight) const;

  bool has(const std::string& name) const { return tensors.contains(name); }
  bool has_prefix(const std::string& prefix) const;
  /// The length of a tensor's axis. Throws InputError if there is no such, or it is absurd.
  int size(const std::string& name, size_t axis) const;
  /// How many of the prefixes "<prefix>0.", "<prefix>1." and so on there are.
  int count_numbered(const std::string& prefix) const;
  std::string note(const std::string& key) const;

  /// The checksum of each, after a space. Unlike `version`, it does not depend on the files' names
  /// or times.
  std::string checksums(const std::vector<Weight>& weights) const;
  size_t version() const;
  bool files_are_unchanged() const;

  /// Gives each tensor the name that `new_name` returns for its present one.
  void rename(const std::function<std::string(std::string)>& new_name);
  /// Moves out the tensors whose names start with `prefix`, and takes that off their names.
  WeightSource take(const std::string& prefix);
  /// Takes over the tensors of `other`, in place of any of the same name.
  void absorb(WeightSource other);
};

/// Files differ in whether a 1x1 convolution keeps its last two axes.
bool same_shape(Sizes first, Sizes second);

/// Random weights that keep activations near unit size. Each depends on its name and `seed` alone.
WeightSource seeded_weights(const std::vector<Weight>& weights, uint64_t seed);

}  // namespace overpaint
