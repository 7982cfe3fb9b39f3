#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

#include "backend/packed_weights.h"
#include "graph/graph.h"
#include "weights/block_formats.h"

namespace overpaint {

/// True if the layer's weight stays in its stored format. A convolution's does not, since each of
/// its kernels needs an order of its own.
bool stays_quantised(const op::Conv& conv, const WeightSource& source);

/// The memory that a node's weight takes with its side branch, if it stays quantised.
std::optional<int64_t> quantised_bytes(const Node& node, const WeightSource& source,
                                       int64_t element_bytes);

/// A linear layer's weight on its device, as it is stored.
class QuantisedWeight {
 public:
  /// Returns nothing unless the layer's weight stays quantised. The side branch is in `type`.
  static std::optional<QuantisedWeight> of(const op::Conv& conv, PackedWeights& weights,
                                           at::ScalarType type);

  /// One for each part of a stacked weight. They are valid while a copy of this object lives.
  const std::vector<QuantisedRows>& parts() const { return parts_; }

  /// The LoRAs add `up` times `down` to the weight. The rank is padded with zeros to a multiple of
  /// kMinRowValues, and at a rank of 0 both are undefined.
  int64_t rank() const { return rank_; }
  const at::Tensor& up() const { return up_; }
  const at::Tensor& down() const { return down_; }

  /// The whole matrix with its side branch, in fp32. The CPU decodes it, wherever it is.
  at::Tensor widen() const;

 private:
  struct Memory {
    at::Tensor blocks;
    at::Tensor scales;
    at::Tensor fp8_scales;

    QuantisedRows with_layout(QuantisedRows layout) const;
  };

  QuantisedWeight(const Weight& weight, PackedWeights& weights, at::ScalarType type);

  std::vector<Memory> memory_;
  std::vector<QuantisedRows> parts_;
  int64_t rank_ = 0;
  at::Tensor up_;
  at::Tensor down_;
};

}  // namespace overpaint
