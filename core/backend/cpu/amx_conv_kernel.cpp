// Shares a 3x3 convolution on the matrix unit among the threads.
#include <ATen/ops/zeros.h>
#include <omp.h>

#include <numeric>

#include "backend/cpu/conv_weights.h"
#include "backend/cpu/kernels.h"
#include "base/numbers.h"

namespace overpaint::cpu {
namespace {

using at::Tensor;

/// A region is no wider than this, so that a large picture's three lines stay in the cache.
constexpr int64_t kWidestRegion = 256;
constexpr int64_t kMostRegionPixels = 8192;

/// Packs [output][input][3][3] as AmxRoutines::convolve reads it. A word holds two inputs, and a
/// tile 16 outputs.
Tensor pack_window(const Tensor& window) {
  const Tensor padded =
      pad_to_multiple(pad_to_multiple(window.to(at::kBFloat16), 0, kAmxBlock), 1, kAmxBlock);
  const Tensor words = padded.flatten(2).transpose(1, 2).contiguous().view(at::kInt);
  const Tensor tiles =
      words.view({-1, 2, 16, kMaxTaps, words.size(2) / 16, 16}).permute({0, 4, 3, 1, 5, 2});
  return allocate(tiles.sizes(), at::kInt).copy_(tiles);
}

class AmxConvKernel {
 public:
  AmxConvKernel(const op::Conv& conv, const Binding& binding, int64_t region_bytes)
      : conv_(conv),
        region_bytes_(region_bytes),
        panel_width_(binding.routines.panel_width),
        amx_(binding.amx),
        scratch_(&binding.scratch),
        weights_(binding.weights.get(conv.weight, {"tiles", pack_window})),
        zeros_(at::zeros({tap_words()}, at::kInt)) {
    const auto pad = [](const Tensor& bias) { return pad_to_multiple(bias, 0, kAmxBlock); };
    bias_ = conv.bias ? binding.weights.get(*conv.bias, {"tiles", pad})
                      : at::zeros({panels() * kAmxBlock});
  }

  void operator()(const KernelCall& call) const {
    const Tensor input = pad_to_multiple(call.inputs[0], 3, 2);
    Convolution conv = describe_convolution(conv_, input, zeros_, call);
    conv.weights = static_cast<const Word*>(weights_.const_data_ptr());
    conv.bias = bias_.const_data_ptr<float>();
    conv.tap_words = tap_words();

    // Each group of panels copies its region's inputs again, so the groups are kept few.
    const std::vector<AmxRegion> regions = split(conv, input.size(0));
    const int64_t threads = omp_get_max_threads();
    const auto count = std::ssize(regions);
    const int64_t groups =
        count >= 4 * threads ? 1 : std::min(panels(), threads / std::gcd(count, threads));

    const AmxRegion& largest = regions.front();
    const int64_t outputs = largest.outputs(conv.stride);
    const int64_t copy_words = largest.inputs(conv.stride, outputs) * tap_words();
    const int64_t words = copy_words + outputs * panel_width_;
    auto* scratch = static_cast<Word*>(scratch_->reserve(4 * threads * words, at::kInt).data_ptr());
    run_tasks(groups * count, call.stop, [&](int64_t task) {
      const int64_t group = task / count;
      Word* own = scratch + omp_get_thread_num() * words;
      amx_->convolve(conv, regions[task % count],
                     {panels() * group / groups, panels() * (group + 1) / groups}, own,
                     reinterpret_cast<float*>(own + copy_words));
    });
  }

 private:
  int64_t panels() const { return weights_.size(0); }
  int64_t tap_words() const { return weights_.size(1) * kAmxBlock / 2; }

  /// Covers the result with regions whose inputs fit in the cache. The first is the largest.
  std::vector<AmxRegion> split(const Convolution& conv, int64_t batch) const {
    const auto even_share = [](int64_t length, int64_t most) {
      return divide_up(length, divide_up(length, std::max<int64_t>(most, 1)));
    };
    const int64_t pixels =
        std::min(region_bytes_ / 4 / tap_words(), kMostRegionPixels) / (conv.stride * conv.stride);
    const int64_t lines = batch * (conv.height + 1) - 1;
    const int64_t width = even_share(conv.width, std::min(kWidestRegion, pixels / 8));
    const int64_t height = even_share(lines, pixels / width);
    std::vector<AmxRegion> regions;
    for (int64_t top = 0; top < lines; top += height) {
      for (int64_t left = 0; left < conv.width; left += width)
        regions.push_back({batch,
                           {top, std::min(lines, top + height)},
                           {left, std::min(conv.width, left + width)}});
    }
    return regions;
  }

  op::Conv conv_;
  int64_t region_bytes_;
  int64_t panel_width_;
  const AmxRoutines* amx_;
  Arena* scratch_;
  Tensor weights_;
  Tensor zeros_;
  Tensor bias_;
};

}  // namespace

bool amx_can_convolve(const op::Conv& conv) {
  return conv.kernel == 3 && !is_gated(conv.activation);
}

Kernel amx_conv_kernel(const op::Conv& conv, const Binding& binding, int64_t region_kibibytes) {
  return AmxConvKernel(conv, binding, 1024 * region_kibibytes);
}

}  // namespace overpaint::cpu
