// Weights that stay in memory in the format that their file has.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "weights/block_formats.h"
#include "weights/source.h"

namespace overpaint {

/// Such as "Q4_K" or "NVFP4".
std::string_view name_of(BlockFormat format);
/// How many values a block has, and how many bytes that many values take.
int64_t block_values(BlockFormat format);
int64_t block_bytes(BlockFormat format, int64_t values);

/// Decodes whole rows into fp32, on all threads.
void decode_rows(const QuantisedRows& rows, float* values);

/// A matrix that a kernel can read as it is stored. Nothing is read until a function is called.
struct QuantisedMatrix {
  using Read = std::function<at::Tensor()>;

  /// A LoRA's change: the product of two fp32 matrices.
  struct LowRankChange {
    int64_t rank;
    Read up;
    Read down;
  };

  /// The sizes, without any pointers.
  QuantisedRows layout;
  /// Each gives a tensor with a row for each of the matrix's. `blocks` maps the file, and the
  /// scales may be empty functions.
  Read blocks;
  Read scales = {};
  Read fp8_scales = {};
  /// Rounding to the stored format would lose these, so they are multiplied as a side branch.
  std::vector<LowRankChange> changes = {};
  /// With `changes`, the tensor's version before the first.
  size_t unchanged_version = 0;

  /// Null unless the rows are whole blocks.
  static std::shared_ptr<QuantisedMatrix> of_blocks(BlockFormat format, int64_t rows,
                                                    int64_t columns, const Read& bytes);

  QuantisedMatrix rows(int64_t first, int64_t count) const;
  /// The size of the blocks and their scales.
  int64_t bytes() const;
  int64_t rank() const;
};

/// The size of tensors in their files.
int64_t stored_bytes(const StoredTensor& tensor);
int64_t stored_bytes(const WeightSource& weights);
/// The type that most of a network's values are stored in, such as "BF16" or "Q4_K".
std::string main_format(const WeightSource& weights);

/// A matrix of random blocks whose values are at most 1, for checking kernels.
StoredTensor seeded_quantised(const QuantisedRows& layout, uint64_t seed);

}  // namespace overpaint
