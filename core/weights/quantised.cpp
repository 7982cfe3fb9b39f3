#include "weights/quantised.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/randint.h>

#include <algorithm>
#include <array>

#include "base/numbers.h"
#include "base/strings.h"
#include "weights/element_types.h"
#include "weights/ggml_types.h"

namespace overpaint {
namespace {

/// Multiplies each group by a Kronecker power of the 4x4 matrix of halves whose antidiagonal is
/// negative.
void rotate(std::span<float> values, size_t group) {
  for (size_t stride = 1; stride < group; stride *= 4) {
    for (size_t first = 0; first < values.size(); ++first) {
      if (first / stride % 4 != 0) continue;
      std::array<float, 4> four{};
      for (size_t index = 0; index < 4; ++index) four[index] = values[first + index * stride];
      const float half_sum = (four[0] + four[1] + four[2] + four[3]) / 2;
      for (size_t index = 0; index < 4; ++index)
        values[first + index * stride] = half_sum - four[3 - index];
    }
  }
}

template <class Format>
void decode_row(const QuantisedRows& rows, int64_t row, float* __restrict values) {
  // Values in a run of 16 share their scales, which the compiler then computes once.
  constexpr int kRun = 16;
  for (int64_t column = 0; column < rows.columns; column += kRun) {
    const uint8_t* block = rows.block_at<Format>(row, column);
    const auto first = static_cast<unsigned>(column) % Format::kValues / kRun * kRun;
    for (unsigned index = 0; index < kRun; ++index)
      values[column + index] =
          Format::template decode<blocks::OneValue>(block, static_cast<int>(first + index));
  }
  rotate({values, static_cast<size_t>(rows.columns)}, rows.rotation);
  for (int64_t column = 0; (rows.scales || rows.fp8_scales) && column < rows.columns;
       column += kRun) {
    const float scale = rows.scale_at(row, column);
    for (float& value : std::span(values + column, kRun)) value *= scale;
  }
}

}  // namespace

std::string_view name_of(BlockFormat format) {
  constexpr std::array kNames{"Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0",    "Q2_K",    "Q3_K",
                              "Q4_K", "Q5_K", "Q6_K", "INT8", "F8_E4M3", "F8_E5M2", "NVFP4"};
  return kNames.at(static_cast<size_t>(format));
}

int64_t block_values(BlockFormat format) {
  return visit_format(format, []<class Format>(Format) { return Format::kValues; });
}

int64_t block_bytes(BlockFormat format, int64_t values) {
  return visit_format(
      format, [&]<class Format>(Format) { return values / Format::kValues * Format::kBytes; });
}

void decode_rows(const QuantisedRows& rows, float* values) {
  constexpr int64_t kValuesPerTask = 65536;
  at::parallel_for(0, rows.rows, divide_up(kValuesPerTask, rows.columns),
                   [&](int64_t first, int64_t end) {
                     visit_format(rows.format, [&]<class Format>(Format) {
                       for (int64_t row = first; row < end; ++row)
                         decode_row<Format>(rows, row, values + row * rows.columns);
                     });
                   });
}

std::shared_ptr<QuantisedMatrix> QuantisedMatrix::of_blocks(BlockFormat format, int64_t rows,
                                                            int64_t columns, const Read& bytes) {
  if (rows == 0 || columns == 0 || columns % block_values(format) != 0) return nullptr;
  return std::make_shared<QuantisedMatrix>(
      QuantisedMatrix{{format, rows, columns}, [bytes, rows] { return bytes().view({rows, -1}); }});
}

QuantisedMatrix QuantisedMatrix::rows(int64_t first, int64_t count) const {
  const auto narrow = [=](Read& read) {
    if (read) read = [whole = read, first, count] { return whole().narrow(0, first, count); };
  };
  QuantisedMatrix part = *this;
  part.layout.rows = count;
  for (Read* read : {&part.blocks, &part.scales, &part.fp8_scales}) narrow(*read);
  for (LowRankChange& change : part.changes) narrow(change.up);
  part.unchanged_version = next_version(unchanged_version, str("rows from ", first));
  return part;
}

int64_t QuantisedMatrix::bytes() const {
  return layout.rows * (block_bytes(layout.format, layout.columns) +
                        (scales ? 4 * divide_up(layout.columns, layout.scale_run) : 0) +
                        (fp8_scales ? layout.columns / 16 : 0));
}

int64_t QuantisedMatrix::rank() const {
  int64_t sum = 0;
  for (const LowRankChange& change : changes) sum += change.rank;
  return sum;
}

int64_t stored_bytes(const StoredTensor& tensor) {
  if (tensor.read.quantised) return tensor.read.quantised->bytes();
  if (const GgmlType* type = find_ggml_type(tensor.type)) return type->bytes(tensor.elements());
  const ElementType* type = find_element_type(tensor.type);
  return tensor.elements() * (type ? static_cast<int64_t>(c10::elementSize(type->type)) : 1);
}

int64_t stored_bytes(const WeightSource& weights) {
  int64_t bytes = 0;
  for (const auto& [name, tensor] : weights.tensors) bytes += stored_bytes(tensor);
  return bytes;
}

std::string main_format(const WeightSource& weights) {
  std::map<std::string_view, int64_t> values;
  for (const auto& [name, tensor] : weights.tensors) {
    const auto& matrix = tensor.read.quantised;
    values[matrix ? name_of(matrix->layout.format) : tensor.type] += tensor.elements();
  }
  const auto most =
      std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second; });
  return most == values.end() ? "" : std::string(most->first);
}

StoredTensor seeded_quantised(const QuantisedRows& layout, uint64_t seed) {
  // Without this bit in any byte, every fp16 and fp8 number is below 2.
  constexpr int kTopExponentBit = 0x40;
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  const auto random_bytes = [&](int64_t count) {
    return at::randint(256, {layout.rows, count}, generator, at::kByte)
        .bitwise_and_(255 - kTopExponentBit);
  };
  const at::Tensor blocks = random_bytes(block_bytes(layout.format, layout.columns));
  const at::Tensor fp8_scales = random_bytes(layout.columns / 16);
  const auto matrix = QuantisedMatrix::of_blocks(layout.format, layout.rows, layout.columns,
                                                 [=] { return at::Tensor(blocks); });
  matrix->layout.rotation = layout.rotation;
  QuantisedRows rows = matrix->layout;
  rows.blocks = blocks.const_data_ptr<uint8_t>();
  if (layout.format == BlockFormat::Nvfp4) {
    matrix->fp8_scales = [=] { return at::Tensor(fp8_scales); };
    rows.fp8_scales = fp8_scales.const_data_ptr<uint8_t>();
  }
  const at::Tensor values = at::empty({layout.rows, layout.columns});
  decode_rows(rows, values.data_ptr<float>());
  const at::Tensor scales = values.abs().amax(1, true).reciprocal();
  matrix->scales = [=] { return at::Tensor(scales); };
  matrix->layout.scale_run = layout.columns;

  StoredTensor tensor{values.sizes().vec(), [=] { return values.mul(scales); },
                      std::string(name_of(layout.format)), seed};
  tensor.read.quantised = matrix;
  return tensor;
}

}  // namespace overpaint
