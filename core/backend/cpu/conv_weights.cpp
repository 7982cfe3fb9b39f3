#include "backend/cpu/conv_weights.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <omp.h>

#include "base/numbers.h"
#include "base/strings.h"
#include "base/system.h"

namespace overpaint::cpu {
namespace {

using at::Tensor;

/// Splits the first axis, the output channels, into [panel][column].
Tensor in_panels(const Tensor& x, int64_t width, bool gated) {
  if (!gated) return pad_to_multiple(x, 0, width).unflatten(0, {-1, width});
  const std::vector<Tensor> halves = x.chunk(2);
  return at::cat({in_panels(halves[0], width / 2, false), in_panels(halves[1], width / 2, false)},
                 1);
}

/// A factor for each input channel, as in SmoothQuant. Trained networks have outlier channels with
/// large values and small weights. A pixel can share one int16 scale only after that difference is
/// moved to the weights. The mean of the L1 and L2 norms counts both typical and extreme outputs.
Tensor balance_of(const Tensor& norms) {
  const Tensor balance = norms[0].mul(norms[1].sqrt()).sqrt().add(1e-12);
  return balance.div(balance.max());
}

StoredType stored_type_of(const Tensor& weight) {
  if (weight.scalar_type() == at::kHalf) return StoredType::Fp16;
  return weight.scalar_type() == at::kBFloat16 ? StoredType::Bf16 : StoredType::Fp32;
}

/// For each input channel, the two sums of `measure_columns`.
Tensor column_norms(const Tensor& taps, const Routines& routines) {
  const int64_t rows = taps.size(0);
  const int64_t length = taps.numel() / rows;
  // The number of tasks does not depend on that of the threads, so neither do the sums.
  const int64_t tasks = std::clamp<int64_t>(rows / 160, 1, 16);
  const Tensor sums = at::zeros({tasks, 2, length});
  run_tasks(tasks, {}, [&](int64_t task) {
    const int64_t first = rows * task / tasks;
    const int64_t count = rows * (task + 1) / tasks - first;
    auto* own = static_cast<float*>(element_at(sums, 2 * task * length));
    routines.measure_columns({element_at(taps, first * length), nullptr, count, length},
                             stored_type_of(taps), own, own + length);
  });
  return sums.sum(0).view({2, taps.size(1), -1}).sum(2);
}

/// Where each of a panel's columns has its weights, in the order that `in_panels` gives.
std::vector<const void*> columns_of(const Tensor& taps, const ConvWeights::Layout& layout,
                                    int64_t panel) {
  const int64_t halves = layout.gated ? 2 : 1;
  const int64_t width = layout.width / halves;
  const int64_t rows = taps.size(0) / halves;
  std::vector<const void*> columns(layout.width);
  for (int64_t column = 0; column < layout.width; ++column) {
    const int64_t row = panel * width + column % width;
    if (row < rows)
      columns[column] =
          element_at(taps, (column / width * rows + row) * (taps.numel() / taps.size(0)));
  }
  return columns;
}

Tensor pack_floating(const Tensor& taps, const ConvWeights::Layout& layout, at::ScalarType type) {
  const Tensor rows = pad_to_multiple(taps, 1, type == at::kFloat ? 1 : 2)
                          .permute({0, 2, 3, 1})
                          .to(type, false, false, at::MemoryFormat::Contiguous)
                          .contiguous()
                          .flatten(1);
  const Tensor panels = in_panels(rows.view(at::kInt), layout.width, layout.gated).transpose(1, 2);
  return allocate(panels.sizes(), at::kInt).copy_(panels);
}

Tensor pack_integers(const Tensor& taps, const ConvWeights::Layout& layout,
                     const Routines& routines) {
  Tensor packed = allocate({layout.size()}, at::kInt);
  packed.slice(0, layout.balance())
      .view(at::kFloat)
      .copy_(pad_to_multiple(balance_of(column_norms(taps, routines)), 0, 2 * layout.tap_words));
  const int64_t scratch_floats = routines.lanes * round_up(taps[0].numel(), routines.lanes);
  const Tensor scratch = at::empty({omp_get_max_threads(), scratch_floats});
  const auto floats = [&](int64_t at) { return static_cast<float*>(element_at(packed, at)); };
  run_tasks(layout.panels, {}, [&](int64_t panel) {
    const std::vector<const void*> columns = columns_of(taps, layout, panel);
    prepare_pages(floats(layout.weights(panel)), 4 * layout.weights(1));
    routines.pack_integers(
        {.columns = columns.data(),
         .type = stored_type_of(taps),
         .scratch = static_cast<float*>(element_at(scratch, omp_get_thread_num() * scratch_floats)),
         .channels = taps.size(1),
         .taps = layout.taps,
         .balance = floats(layout.balance()),
         .weights = static_cast<Word*>(element_at(packed, layout.weights(panel))),
         .tap_words = layout.tap_words,
         .scales = floats(layout.scales(panel)),
         .group_words = layout.group_words});
  });
  return packed;
}

}  // namespace

Tensor pad_to_multiple(const Tensor& x, int64_t axis, int64_t multiple) {
  std::vector<int64_t> padding(2 * (x.dim() - axis));
  padding.back() = round_up(x.size(axis), multiple) - x.size(axis);
  return padding.back() == 0 ? x : at::constant_pad_nd(x, padding);
}

ConvWeights::Layout::Layout(const op::Conv& conv, const Binding& binding,
                            const std::optional<QuantisedWeight>& quantised)
    : integers(binding.precision == Precision::Int16 ||
               (binding.precision == Precision::Bf16 && winograd_can_run(conv))),
      gated(is_gated(conv.activation)),
      width(binding.routines.panel_width),
      panels(divide_up(conv.weight.shape[0], width)),
      stored_panels(quantised ? 0 : panels),
      taps(int64_t{conv.kernel} * conv.kernel),
      tap_words(round_up(divide_up(conv.weight.shape[1] + (quantised ? quantised->rank() : 0),
                                   binding.precision == Precision::Fp32 ? 1 : 2),
                         integers ? binding.routines.lanes : 1)),
      // Winograd's kernel magnifies rounding errors, so it needs more scales.
      group_words(winograd_can_run(conv) ? kChunkWords : tap_words),
      groups(integers ? divide_up(tap_words, group_words) : 0) {}

ConvWeights::ConvWeights(const op::Conv& conv, const Binding& binding)
    : quantised_(QuantisedWeight::of(conv, binding.weights, binding.type)),
      layout_(conv, binding, quantised_) {
  const Layout layout = layout_;
  const std::string panels = str("panels of ", layout.width, layout.gated ? ", gated" : "");
  const auto pack = [conv, layout, &routines = binding.routines,
                     type = binding.type](const Tensor& x) {
    const Tensor taps = x.reshape({x.size(0), x.size(1), conv.kernel, conv.kernel}).contiguous();
    return layout.integers ? pack_integers(taps, layout, routines)
                           : pack_floating(taps, layout, type);
  };
  if (!quantised_) {
    packed_ =
        binding.weights.get(conv.weight, {str(panels, ", groups ", layout.groups), pack, true});
  } else if (layout.integers) {
    packed_ = binding.weights.derive(conv.weight, "scales for " + panels,
                                     [&] { return measure_quantised(binding.routines); });
  } else {
    packed_ = at::zeros({0});
  }
  const auto pack_bias = [=](const Tensor& x) { return in_panels(x, layout.width, layout.gated); };
  bias_ = conv.bias ? binding.weights.get(*conv.bias, {panels, pack_bias})
                    : at::zeros({layout.panels, layout.width});
}

void ConvWeights::attach(Convolution& conv) const {
  conv.weights = static_cast<const Word*>(packed_.const_data_ptr());
  conv.bias = bias_.const_data_ptr<float>();
  conv.tap_words = layout_.tap_words;
  conv.scales = static_cast<const float*>(element_at(packed_, layout_.scales(0)));
  conv.balance = static_cast<const float*>(element_at(packed_, layout_.balance()));
  conv.group_words = layout_.group_words;
}

QuantisedLayer ConvWeights::quantised_layer() const {
  const QuantisedWeight& weight = quantised_.value();
  QuantisedLayer layer{.parts = weight.parts().data(),
                       .rows = std::ssize(weight.parts()) * weight.parts()[0].rows,
                       .gated = layout_.gated,
                       .up = weight.rank() > 0 ? weight.up().const_data_ptr() : nullptr,
                       .rank = weight.rank()};
  if (layout_.integers && packed_.defined()) {
    layer.scales = packed_.const_data_ptr<float>();
    layer.inverse_balance = layer.scales + layout_.size();
  }
  return layer;
}

Tensor ConvWeights::measure_quantised(const Routines& routines) const {
  // A fixed number of tasks keeps the sums the same for any number of threads.
  constexpr int64_t kTasks = 16;
  const QuantisedLayer layer = quantised_layer();
  const int64_t columns = 2 * layout_.tap_words;
  const auto for_each_row = [&](const auto& measure) {
    run_tasks(kTasks, {}, [&](int64_t task) {
      std::vector<float> values(columns);
      for (int64_t row = layer.rows * task / kTasks; row < layer.rows * (task + 1) / kTasks;
           ++row) {
        routines.decode_row(layer, row, values.data());
        measure(task, row, values.data());
      }
    });
  };
  const Tensor sums = at::zeros({kTasks, 2, columns});
  for_each_row([&, all = sums.data_ptr<float>()](int64_t task, int64_t, const float* values) {
    float* own = all + 2 * task * columns;
    routines.measure_columns({values, nullptr, 1, columns}, StoredType::Fp32, own, own + columns);
  });
  const Tensor balance = balance_of(sums.sum(0));
  const Tensor inverse = balance.reciprocal();
  const Tensor scales = at::zeros({layer.rows});
  for_each_row([&, all = scales.data_ptr<float>(), factors = inverse.const_data_ptr<float>()](
                   int64_t, int64_t row, const float* values) {
    all[row] = routines.integer_scale(values, factors, columns);
  });
  // A column of padding gets a scale that it can be divided by.
  const Tensor padded = in_panels(scales, layout_.width, layout_.gated).flatten();
  return at::cat({padded.masked_fill(padded.eq(0), 1), balance, inverse});
}

}  // namespace overpaint::cpu
