#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/zeros.h>
#include <omp.h>

#include <numeric>

#include "backend/cpu/conv_weights.h"
#include "base/numbers.h"

namespace overpaint::cpu {
namespace {

enum class ConvMethod : uint8_t { Direct, Winograd, Amx };

/// The direct kernel quantises this much of its input at a time, so that it stays in the cache.
constexpr int64_t kBandBytes = 4 * kMebibyte;
/// The band for AMX and for quantised weights, where reading the weights again for each band costs
/// more.
constexpr int64_t kLargeBandBytes = 48 * kMebibyte;
/// How many panels share one pass over AMX's rows. Their sums stay in the second-level cache.
constexpr int64_t kAmxPanels = 8;

/// How many columns of a quantised weight a thread unpacks at a time.
constexpr int64_t kUnpackedColumns = 256;

/// Splits `rows` evenly into blocks of at most `most`, and rounds their size up to whole tiles.
int64_t block_size(int64_t rows, int64_t most) {
  return round_up(divide_up(rows, divide_up(rows, most)), kTileRows);
}

/// The input pixels that a range of rows may read.
Range pixels_under(const Convolution& conv, Range rows) {
  if (conv.kernel == 1 && conv.stride == 1 && conv.padding + conv.upsample_shift == 0) return rows;
  const auto line = [&](int64_t row, int64_t down) {
    const int64_t output_line = row / conv.width;
    const int64_t y =
        (output_line % conv.height * conv.stride - conv.padding + down) >> conv.upsample_shift;
    return output_line / conv.height * conv.input_height +
           std::clamp(y, int64_t{0}, conv.input_height - 1);
  };
  return {line(rows.begin, 0) * conv.input_width,
          (line(rows.end - 1, conv.kernel - 1) + 1) * conv.input_width};
}

class ConvKernel {
 public:
  ConvKernel(const op::Conv& conv, ConvMethod method, int64_t block, const Binding& binding)
      : conv_(conv),
        method_(method),
        block_(block),
        routines_(&binding.routines),
        amx_(binding.amx),
        scratch_(&binding.scratch),
        weights_(conv, binding),
        zeros_(at::zeros({conv.weight.shape[1] + routines_->panel_width}, at::kInt)) {}

  void operator()(const KernelCall& call) const {
    at::Tensor input = pad_to_multiple(call.inputs[0], 3, 4 / call.inputs[0].element_size());
    // A side branch's low-rank values are further input channels, whose weights are its up matrix.
    at::Tensor side;
    if (const QuantisedWeight* stored = weights_.quantised(); stored && stored->rank() > 0) {
      side = at::linear(input, stored->down());
      if (method_ != ConvMethod::Amx) input = at::cat({input, side}, 3);
    }
    if (method_ != ConvMethod::Winograd) input = input.contiguous();
    Convolution conv = describe_convolution(conv_, input, zeros_, call);
    weights_.attach(conv);
    const int64_t rows = input.size(0) * conv.height * conv.width;
    if (method_ == ConvMethod::Winograd) {
      run_winograd(conv, input.size(0), call.stop);
    } else if (method_ == ConvMethod::Amx) {
      run_amx(conv, side, rows, call.stop);
    } else if (weights_.are_integers()) {
      run_in_bands(conv, rows, call.stop);
    } else {
      run_direct(conv, {0, rows}, reserve(0).unpacked, call.stop);
    }
  }

 private:
  struct Workspace {
    /// Where each thread unpacks a quantised weight.
    Word* unpacked;
    Word* rest;
  };

  int64_t unpacked_words() const {
    return weights_.quantised() ? kUnpackedColumns / routines_->panel_width * weights_.panel_words()
                                : 0;
  }

  Workspace reserve(int64_t words) const {
    const int64_t unpacked = omp_get_max_threads() * unpacked_words();
    auto* memory =
        static_cast<Word*>(scratch_->reserve(4 * (unpacked + words), at::kInt).data_ptr());
    return {memory, memory + unpacked};
  }

  /// Calls `multiply(conv, rows, panels)` for each block of rows and each of about `groups` ranges
  /// of panels. With a quantised weight, one thread unpacks a range and then takes all of its
  /// blocks.
  void for_each_block(const Convolution& conv, Range rows, int64_t block_rows, int64_t groups,
                      Word* unpacked, const std::stop_token& stop, const auto& multiply) const {
    const int64_t panels = weights_.panels();
    const int64_t blocks = divide_up(rows.end - rows.begin, block_rows);
    const auto block_at = [&](int64_t block) {
      return Range{rows.begin + block * block_rows,
                   std::min(rows.end, rows.begin + (block + 1) * block_rows)};
    };
    const auto group_at = [&](int64_t group) {
      return Range{panels * group / groups, panels * (group + 1) / groups};
    };
    if (!weights_.quantised()) {
      return run_tasks(groups * blocks, stop, [&](int64_t task) {
        multiply(conv, block_at(task % blocks), group_at(task / blocks));
      });
    }
    const int64_t threads = omp_get_max_threads();
    groups = std::min(
        panels, round_up(divide_up(panels * routines_->panel_width, kUnpackedColumns), threads));
    // A narrow layer has too few panels for all threads, which then share its rows too.
    const int64_t shares = std::min(blocks, divide_up(threads, groups));
    const QuantisedLayer layer = weights_.quantised_layer();
    run_tasks(groups * shares, stop, [&](int64_t task) {
      const Range group = group_at(task / shares);
      Word* own = unpacked + omp_get_thread_num() * unpacked_words();
      for (int64_t panel = group.begin; panel < group.end; ++panel)
        products().unpack(layer, panel, own + (panel - group.begin) * weights_.panel_words());
      Convolution part = conv;
      part.weights = own;
      part.first_panel = group.begin;
      for (int64_t block = task % shares; block < blocks && !stop.stop_requested(); block += shares)
        multiply(part, block_at(block), group);
    });
  }

  const ConvRoutines& products() const {
    return weights_.are_integers() ? routines_->integer : routines_->floating;
  }

  void run_in_bands(const Convolution& raw, int64_t rows, const std::stop_token& stop) const {
    const int64_t threads = omp_get_max_threads();
    const int64_t words = raw.tap_words + 1;
    const int64_t band_bytes = weights_.quantised() ? kLargeBandBytes : kBandBytes;
    const int64_t band_rows = block_size(
        rows, std::max({band_bytes / 4 / words, 8 * raw.width, threads * kMaxBlockRows}));
    for (int64_t first = 0; first < rows; first += band_rows) {
      const Range band{first, std::min(rows, first + band_rows)};
      const Range pixels = pixels_under(raw, band);
      const int64_t count = pixels.end - pixels.begin;
      const Workspace workspace = reserve(count * words);
      Word* integers = workspace.rest;
      run_tasks(threads, stop, [&](int64_t part) {
        const int64_t begin = count * part / threads;
        routines_->quantize(
            {raw.input + (pixels.begin + begin) * raw.pixel_words, integers + begin * words,
             count * (part + 1) / threads - begin, raw.input_channels},
            raw.balance, raw.tap_words);
      });
      Convolution conv = raw;
      conv.input = integers;
      conv.pixel_words = words;
      conv.first_pixel = pixels.begin;
      run_direct(conv, band, workspace.unpacked, stop);
    }
  }

  void run_direct(const Convolution& conv, Range rows, Word* unpacked,
                  const std::stop_token& stop) const {
    const int64_t block_rows = block_size(rows.end - rows.begin, block_);
    const int64_t blocks = divide_up(rows.end - rows.begin, block_rows);
    // Panels are split too where the blocks alone would not keep every thread busy to the end.
    const int64_t panels = weights_.panels();
    const int64_t wanted_tasks = int64_t{24} * omp_get_max_threads();
    const int64_t groups = std::min(panels, divide_up(wanted_tasks, blocks));
    for_each_block(conv, rows, block_rows, groups, unpacked, stop, products().direct);
  }

  void run_amx(const Convolution& raw, const at::Tensor& side, int64_t rows,
               const std::stop_token& stop) const {
    const int64_t threads = omp_get_max_threads();
    const int64_t words = raw.tap_words;
    const int64_t block_rows = round_up(divide_up(rows, divide_up(rows, block_)), kAmxBlock);
    const int64_t band_rows =
        block_rows * std::clamp<int64_t>(kLargeBandBytes / 4 / words / block_rows, 1,
                                         divide_up(rows, block_rows));
    const int64_t sum_floats = block_rows * kAmxPanels * routines_->panel_width;
    const Workspace workspace = reserve(threads * sum_floats + band_rows * words);
    Word* packed = workspace.rest + threads * sum_floats;
    Convolution conv = raw;
    conv.input = packed;
    for (conv.first_pixel = 0; conv.first_pixel < rows; conv.first_pixel += band_rows) {
      const int64_t count = std::min(band_rows, rows - conv.first_pixel);
      run_tasks(divide_up(count, kAmxBlock), stop, [&](int64_t task) {
        const int64_t row = task * kAmxBlock;
        const int64_t first = conv.first_pixel + row;
        const int64_t height = std::min(kAmxBlock, count - row);
        Word* block = packed + row * words;
        amx_->pack_rows({raw.input + first * raw.pixel_words, block, height, raw.input_channels});
        if (!side.defined()) return;
        amx_->pack_rows({element_at(side, first * side.size(3)),
                         block + kAmxBlock * raw.pixel_words, height, side.size(3)});
      });
      const int64_t blocks = divide_up(count, block_rows);
      const int64_t panels = weights_.panels();
      const int64_t groups =
          std::clamp(divide_up(2 * threads, blocks), divide_up(panels, kAmxPanels), panels);
      for_each_block(conv, {conv.first_pixel, conv.first_pixel + count}, block_rows, groups,
                     workspace.unpacked, stop,
                     [&](const Convolution& part, Range block, Range group) {
                       amx_->multiply(part, block, group,
                                      reinterpret_cast<float*>(workspace.rest) +
                                          omp_get_thread_num() * sum_floats);
                     });
    }
  }

  void run_winograd(const Convolution& conv, int64_t batch, const std::stop_token& stop) const {
    const int64_t patches =
        batch * divide_up(conv.height, kPatchSide) * divide_up(conv.width, kPatchSide);
    const int64_t block_patches = block_size(patches, block_);
    const int64_t blocks = divide_up(patches, block_patches);
    // Each group of panels transforms its block's inputs again, so the groups are kept few.
    const int64_t threads = omp_get_max_threads();
    const int64_t panels = weights_.panels();
    const int64_t groups =
        blocks >= 4 * threads ? 1 : std::min(panels, threads / std::gcd(blocks, threads));
    const WinogradScratch layout(block_patches, conv.tap_words, routines_->panel_width);
    const int64_t floats = layout.inputs(layout.chunks, 0);
    float* scratch = scratch_->reserve(threads * floats * 4, at::kFloat).data_ptr<float>();
    run_tasks(groups * blocks, stop, [&](int64_t task) {
      const int64_t first = task % blocks * block_patches;
      const int64_t group = task / blocks;
      products().winograd(conv, {first, std::min(patches, first + block_patches)},
                          {panels * group / groups, panels * (group + 1) / groups},
                          scratch + omp_get_thread_num() * floats);
    });
  }

  op::Conv conv_;
  ConvMethod method_;
  int64_t block_;
  const Routines* routines_;
  const AmxRoutines* amx_;
  Arena* scratch_;
  ConvWeights weights_;
  at::Tensor zeros_;
};

}  // namespace

Convolution describe_convolution(const op::Conv& conv, const at::Tensor& input,
                                 const at::Tensor& zeros, const KernelCall& call) {
  const auto pixel_stride = [](const at::Tensor& x) {
    return x.is_contiguous() ? x.size(3) : x.stride(2);
  };
  const bool has_slopes = conv.activation == Activation::Prelu;
  const bool adds = call.inputs.size() > 1 && !has_slopes;
  return {.input = static_cast<const Word*>(input.const_data_ptr()),
          .input_height = input.size(1),
          .input_width = input.size(2),
          .input_channels = input.size(3),
          .pixel_words = pixel_stride(input) * input.element_size() / 4,
          .zeros = static_cast<const Word*>(zeros.const_data_ptr()),
          .height = call.output.size(1),
          .width = call.output.size(2),
          .kernel = conv.kernel,
          .stride = conv.stride,
          .padding = conv.padding,
          .upsample_shift = conv.upsample ? 1 : 0,
          .activation = conv.activation,
          .slopes = has_slopes ? call.inputs[1].const_data_ptr() : nullptr,
          .output = call.output.data_ptr(),
          .channels = call.output.size(3),
          .addend = adds ? call.inputs[1].const_data_ptr() : nullptr,
          .addend_per_batch = adds && call.inputs[1].numel() != call.output.numel(),
          .output_stride = pixel_stride(call.output),
          .addend_stride = adds ? pixel_stride(call.inputs[1]) : 0,
          .gate = call.inputs.size() > 2 ? call.inputs[2].const_data_ptr() : nullptr};
}

bool winograd_can_run(const op::Conv& conv) {
  return conv.is_same_3x3() && !is_gated(conv.activation);
}

bool amx_can_run(const op::Conv& conv) {
  return conv.is_linear() && conv.weight.shape[1] % kAmxBlock == 0;
}

Kernel direct_kernel(const op::Conv& conv, const Binding& binding, int64_t block) {
  return ConvKernel(conv, ConvMethod::Direct, block, binding);
}

Kernel winograd_kernel(const op::Conv& conv, const Binding& binding, int64_t block) {
  return ConvKernel(conv, ConvMethod::Winograd, block, binding);
}

Kernel amx_kernel(const op::Conv& conv, const Binding& binding, int64_t block) {
  return ConvKernel(conv, ConvMethod::Amx, block, binding);
}

}  // namespace overpaint::cpu
