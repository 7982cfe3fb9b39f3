// Groups the tensors of a LoRA file by the layer that they change, in any tool's naming.
#pragma once

#include <optional>

#include "weights/source.h"

namespace overpaint {

enum class LoraTarget : uint8_t { UNet, FirstText, SecondText };

/// The tensors with which a LoRA changes one layer.
struct LoraLayer {
  LoraTarget target = LoraTarget::UNet;
  /// The layer's name with underscores for dots, since kohya's names do not tell the two apart.
  std::string name;
  /// The tensors by role, such as "up", "hada_w1_a" or "alpha".
  std::map<std::string, StoredTensor> parts;
  /// Values that PEFT stores in its config rather than in a tensor.
  std::optional<double> alpha;
  std::optional<double> rank;
  bool rank_stabilised = false;
  /// If set, only this many of a plain LoRA's ranks are used, as in a DyLoRA.
  std::optional<int64_t> rank_limit;

  bool has(const std::string& role) const { return parts.contains(role); }
  /// Reads a scalar part. Returns nullopt if the part is missing or is not a scalar.
  std::optional<double> number(const std::string& role) const;
  /// Reads a part, with all axes after the first flattened into one.
  at::Tensor matrix(const std::string& role) const;
};

struct LoraFile {
  std::string origin;
  std::vector<LoraLayer> layers;
  /// The names of the tensors that belong to no layer in any naming that we know.
  std::vector<std::string> strays;
  size_t version = 0;

  /// Groups the tensors of `source`. The result has no layers if `source` is not a LoRA.
  static LoraFile sort(const WeightSource& source);

  /// The cross-attention width that the LoRA was trained for, or 0 if its tensors do not show it.
  int64_t context_width() const;
};

}  // namespace overpaint
