#include "backend/cuda/kernels.h"

namespace overpaint::cuda {

void convolve_in_bands(Gpu& gpu, const GpuConvolution& work, int64_t most_elements) {
  const auto& [input, weight, output, stride, padding] = work;
  if (std::max(input.numel(), output.numel()) <= most_elements) return gpu.convolve(work);

  // A band's result needs a buffer of its own, so the bands are kept well below the limit.
  const int64_t row_elements =
      std::max(input.size(1) * input.size(3) * stride, output.size(1) * output.size(3));
  const int64_t band_rows = std::max<int64_t>(1, most_elements / 8 / row_elements);
  const int64_t window = weight.size(2);
  for (int64_t entry = 0; entry < output.size(0); ++entry) {
    for (int64_t first = 0; first < output.size(2); first += band_rows) {
      const int64_t end = std::min(first + band_rows, output.size(2));
      // The band starts a row early, since its first row would see padding in place of the input.
      const int64_t start = std::max<int64_t>(0, first - padding);
      const at::Tensor band =
          input.narrow(0, entry, 1).slice(2, start * stride, (end - 1) * stride - padding + window);
      const int64_t rows = (band.size(2) + 2 * padding - window) / stride + 1;
      const at::Tensor result =
          output.new_empty({1, rows, output.size(3), output.size(1)}).permute({0, 3, 1, 2});
      gpu.convolve({band, weight, result, stride, padding});
      output.narrow(0, entry, 1)
          .slice(2, first, end)
          .copy_(result.slice(2, first - start, end - start));
    }
  }
}

}  // namespace overpaint::cuda
