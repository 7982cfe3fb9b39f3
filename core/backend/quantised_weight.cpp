#include "backend/quantised_weight.h"

#include <ATen/ops/zeros.h>

#include "base/numbers.h"
#include "base/strings.h"
#include "base/system.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

using Matrices = std::vector<std::shared_ptr<const QuantisedMatrix>>;

Matrices matrices_of(const Weight& weight, const WeightSource& source) {
  Matrices matrices;
  for (const Weight& part : weight.sources())
    matrices.push_back(source.tensors.at(part.name).read.quantised);
  return matrices;
}

int64_t padded_rank(const Matrices& matrices) {
  int64_t rank = 0;
  for (const auto& matrix : matrices) rank += matrix->rank();
  return round_up(rank, kMinRowValues);
}

/// Each change takes ranks of its own, which are zero in the rows of the other parts.
at::Tensor joined_ups(const Matrices& matrices, at::ScalarType type) {
  const int64_t rows = matrices.front()->layout.rows;
  const at::Tensor joined = at::zeros({std::ssize(matrices), rows, padded_rank(matrices)}, type);
  for (int64_t part = 0, first = 0; part < std::ssize(matrices); ++part) {
    for (const QuantisedMatrix::LowRankChange& change : matrices[part]->changes) {
      joined[part].narrow(1, first, change.rank).copy_(change.up());
      first += change.rank;
    }
  }
  return joined.flatten(0, 1);
}

at::Tensor joined_downs(const Matrices& matrices, at::ScalarType type) {
  at::Tensor joined = at::zeros({padded_rank(matrices), matrices.front()->layout.columns}, type);
  for (int64_t first = 0; const auto& matrix : matrices) {
    for (const QuantisedMatrix::LowRankChange& change : matrix->changes) {
      joined.narrow(0, first, change.rank).copy_(change.down());
      first += change.rank;
    }
  }
  return joined;
}

}  // namespace

bool stays_quantised(const op::Conv& conv, const WeightSource& source) {
  return conv.is_linear() && is_quantised(conv.weight, source);
}

std::optional<int64_t> quantised_bytes(const Node& node, const WeightSource& source,
                                       int64_t element_bytes) {
  const auto* conv = node.as<op::Conv>();
  if (!conv || !stays_quantised(*conv, source)) return std::nullopt;
  const Matrices matrices = matrices_of(conv->weight, source);
  int64_t bytes =
      padded_rank(matrices) * (conv->weight.shape[0] + conv->weight.shape[1]) * element_bytes;
  for (const auto& matrix : matrices) bytes += matrix->bytes();
  if (conv->bias) bytes += conv->weight.shape[0] * element_bytes;
  return bytes;
}

std::optional<QuantisedWeight> QuantisedWeight::of(const op::Conv& conv, PackedWeights& weights,
                                                   at::ScalarType type) {
  if (!stays_quantised(conv, weights.source())) return std::nullopt;
  return QuantisedWeight(conv.weight, weights, type);
}

QuantisedWeight::QuantisedWeight(const Weight& weight, PackedWeights& weights,
                                 at::ScalarType type) {
  const Matrices matrices = matrices_of(weight, weights.source());
  for (const auto& matrix : matrices) {
    const auto load = [&](const char* name, const QuantisedMatrix::Read& read) {
      if (!read) return at::Tensor();
      return weights.stored(weight, str(name, " of part ", parts_.size()), [read] {
        at::Tensor tensor = read();
        load_pages(tensor.const_data_ptr(), static_cast<int64_t>(tensor.nbytes()));
        return tensor;
      });
    };
    memory_.push_back({load("blocks", matrix->blocks), load("scales", matrix->scales),
                       load("fp8 scales", matrix->fp8_scales)});
    parts_.push_back(memory_.back().with_layout(matrix->layout));
  }
  rank_ = padded_rank(matrices);
  if (rank_ == 0) return;
  up_ = weights.derive(weight, "up", [&] { return joined_ups(matrices, type); });
  down_ = weights.derive(weight, "down", [&] { return joined_downs(matrices, type); });
}

QuantisedRows QuantisedWeight::Memory::with_layout(QuantisedRows layout) const {
  layout.blocks = blocks.const_data_ptr<uint8_t>();
  layout.scales = scales.defined() ? scales.const_data_ptr<float>() : nullptr;
  layout.fp8_scales = fp8_scales.defined() ? fp8_scales.const_data_ptr<uint8_t>() : nullptr;
  return layout;
}

at::Tensor QuantisedWeight::widen() const {
  const at::Tensor values =
      allocate({std::ssize(parts_), parts_[0].rows, parts_[0].columns}, at::kFloat);
  const auto on_host = [](const at::Tensor& x) { return x.defined() ? x.cpu() : x; };
  for (int64_t part = 0; const auto& [blocks, scales, fp8_scales] : memory_) {
    const Memory host{on_host(blocks), on_host(scales), on_host(fp8_scales)};
    decode_rows(host.with_layout(parts_[part]), values[part].data_ptr<float>());
    ++part;
  }
  if (rank_ > 0) values.flatten(0, 1).addmm_(up_.to(values), down_.to(values));
  return values.flatten(0, 1);
}

}  // namespace overpaint
