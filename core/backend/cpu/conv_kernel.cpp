#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/zeros.h>
#include <omp.h>

#include <numeric>

#include "backend/cpu/kernels.h"
#include "backend/upsampling.h"
#include "base/numbers.h"
#include "base/strings.h"

namespace overpaint::cpu {
namespace {

using at::Tensor;

Tensor pad_to_multiple(const Tensor& x, int64_t axis, int64_t multiple) {
  std::vector<int64_t> padding(2 * (x.dim() - axis));
  padding.back() = round_up(x.size(axis), multiple) - x.size(axis);
  return padding.back() == 0 ? x : at::constant_pad_nd(x, padding);
}

/// Splits the first axis, the output channels, into [panel][column].
Tensor in_panels(const Tensor& x, int64_t width, bool gated) {
  if (!gated) return pad_to_multiple(x, 0, width).unflatten(0, {-1, width});
  const std::vector<Tensor> halves = x.chunk(2);
  return at::cat({in_panels(halves[0], width / 2, false), in_panels(halves[1], width / 2, false)},
                 1);
}

/// [phase][panel][tap][word][column].
Tensor pack_windows(const Tensor& source, const op::Conv& conv, int64_t width,
                    at::ScalarType type) {
  const Tensor window = source.reshape({source.size(0), source.size(1), conv.kernel, conv.kernel});
  const int64_t phases = conv.upsample ? 4 : 1;
  Tensor packed;
  for (int64_t phase = 0; phase < phases; ++phase) {
    const Tensor taps = conv.upsample ? upsampling_taps(window, phase) : window;
    const Tensor rows = pad_to_multiple(taps, 1, type == at::kFloat ? 1 : 2)
                            .permute({0, 2, 3, 1})
                            .to(type, false, false, at::MemoryFormat::Contiguous)
                            .contiguous()
                            .flatten(1);
    const Tensor panels =
        in_panels(rows.view(at::kInt), width, conv.activation == Activation::Geglu).transpose(1, 2);
    if (phase == 0) packed = allocate({phases, panels.size(0), panels.size(1), width}, at::kInt);
    packed[phase].copy_(panels);
  }
  return packed;
}

class ConvKernel {
 public:
  ConvKernel(const op::Conv& conv, ConvMethod method, const Binding& binding)
      : conv_(conv), method_(method), routines_(&binding.routines), scratch_(&binding.scratch) {
    const int64_t width = routines_->panel_width;
    const bool gated = conv.activation == Activation::Geglu;
    const std::string layout = str("panels of ", width, gated ? ", gated" : "");
    weights_ =
        binding.weights.get(conv.weight, {layout + (conv.upsample ? ", phases" : ""),
                                          [conv, width, type = binding.type](const Tensor& x) {
                                            return pack_windows(x, conv, width, type);
                                          }});
    bias_ = conv.bias ? binding.weights.get(
                            *conv.bias,
                            {layout, [=](const Tensor& x) { return in_panels(x, width, gated); }})
                      : at::zeros({weights_.size(1), width});
    zeros_ = at::zeros({conv.weight.shape[1]}, at::kInt);
  }

  void operator()(const KernelCall& call) const {
    const Tensor input = pad_to_multiple(call.inputs[0], 3, 4 / call.inputs[0].element_size());
    if (method_ == ConvMethod::Winograd) {
      run_winograd(input, call);
    } else {
      run_direct(input, call);
    }
  }

 private:
  void run_direct(const Tensor& input, const KernelCall& call) const {
    std::vector<Convolution> phases;
    phases.reserve(weights_.size(0));
    for (int64_t phase = 0; phase < weights_.size(0); ++phase) {
      phases.push_back(describe(input, call, phase));
    }

    const int64_t rows = input.size(0) * phases[0].grid_height * phases[0].grid_width;
    const int64_t block_rows = round_up(divide_up(rows, divide_up(rows, kMaxBlockRows)), kTileRows);
    const int64_t blocks = divide_up(rows, block_rows);
    // Panels are split too where the blocks alone would not keep every thread busy to the end.
    const int64_t panels = weights_.size(1);
    const int64_t wanted_tasks = int64_t{24} * omp_get_max_threads();
    const int64_t groups = std::min(panels, divide_up(wanted_tasks, blocks));
    run_tasks(std::ssize(phases) * groups * blocks, call.stop, [&](int64_t task) {
      const int64_t first_row = task % blocks * block_rows;
      const int64_t group = task / blocks % groups;
      routines_->convolve(phases[task / blocks / groups],
                          {first_row, std::min(rows, first_row + block_rows)},
                          {panels * group / groups, panels * (group + 1) / groups});
    });
  }

  void run_winograd(const Tensor& input, const KernelCall& call) const {
    // More patches would share each transformed weight, but their sums would leave the cache.
    constexpr int64_t kMaxPatches = 16 * kTileRows;
    const Convolution conv = describe(input, call, 0);
    const int64_t patches = input.size(0) * divide_up(conv.grid_height, kPatchSide) *
                            divide_up(conv.grid_width, kPatchSide);
    const int64_t block_patches =
        round_up(divide_up(patches, divide_up(patches, kMaxPatches)), kTileRows);
    const int64_t blocks = divide_up(patches, block_patches);
    // Each group of panels transforms its block's inputs anew, so there are as few as will do.
    const int64_t threads = omp_get_max_threads();
    const int64_t panels = weights_.size(1);
    const int64_t groups =
        blocks >= 4 * threads ? 1 : std::min(panels, threads / std::gcd(blocks, threads));
    const WinogradScratch layout(block_patches, input.size(3), routines_->panel_width);
    const int64_t floats = layout.inputs(layout.chunks, 0);
    float* scratch = scratch_->reserve(threads * floats * 4, at::kFloat).data_ptr<float>();
    run_tasks(groups * blocks, call.stop, [&](int64_t task) {
      const int64_t first = task % blocks * block_patches;
      const int64_t group = task / blocks;
      routines_->winograd(conv, {first, std::min(patches, first + block_patches)},
                          {panels * group / groups, panels * (group + 1) / groups},
                          scratch + omp_get_thread_num() * floats);
    });
  }

  Convolution describe(const Tensor& input, const KernelCall& call, int64_t phase) const {
    const int64_t spread = conv_.upsample ? 2 : 1;
    const bool adds = call.inputs.size() > 1;
    return {.input = static_cast<const Word*>(input.const_data_ptr()),
            .input_height = input.size(1),
            .input_width = input.size(2),
            .input_words = input.size(3) * input.element_size() / 4,
            .zeros = static_cast<const Word*>(zeros_.const_data_ptr()),
            .grid_height = call.output.size(1) / spread,
            .grid_width = call.output.size(2) / spread,
            .kernel = conv_.upsample ? 2 : conv_.kernel,
            .stride = conv_.stride,
            .top = conv_.padding - phase / 2,
            .left = conv_.padding - phase % 2,
            .weights = static_cast<const Word*>(element_at(weights_, phase * weights_.stride(0))),
            .bias = bias_.const_data_ptr<float>(),
            .activation = conv_.activation,
            .output = call.output.data_ptr(),
            .channels = call.output.size(3),
            .spread = spread,
            .first_y = phase / 2,
            .first_x = phase % 2,
            .addend = adds ? call.inputs[1].const_data_ptr() : nullptr,
            .addend_per_batch = adds && call.inputs[1].numel() != call.output.numel()};
  }

  op::Conv conv_;
  ConvMethod method_;
  const Routines* routines_;
  Arena* scratch_;
  Tensor weights_;
  Tensor bias_;
  Tensor zeros_;
};

}  // namespace

Kernel conv_kernel(const op::Conv& conv, ConvMethod method, const Binding& binding) {
  return ConvKernel(conv, method, binding);
}

}  // namespace overpaint::cpu
