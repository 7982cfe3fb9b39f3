#include "backend/cuda/kernels.h"
#include "base/numbers.h"

namespace overpaint::cuda {
namespace {

/// How many groups a block takes: the fewest whose channels are whole accesses and span
/// `least_bytes`, or else the most that its threads can hold. Returns 0 if no count fits.
int choose_block_groups(const Rows& rows, int groups, int least_bytes) {
  const int element_bytes = rows.element == Element::Fp32 ? 4 : 2;
  int chosen = 0;
  for (int count = 1; count <= std::min(groups, kGroupNormThreads); ++count) {
    const int channels = count * (rows.channels / groups);
    if (channels > kGroupNormThreads * rows.lanes()) break;
    if (groups % count != 0 || channels % rows.lanes() != 0) continue;
    chosen = count;
    if (channels * element_bytes >= least_bytes) break;
  }
  return chosen;
}

/// Sets the norm's block of groups and its splits, so that even one picture fills the card.
void divide(GroupNorm& norm, int split_pixels, int multiprocessors) {
  const Rows& rows = norm.rows;
  // For few pixels, one launch is faster than two launches with more blocks.
  const bool is_whole = rows.pixels <= 2 * split_pixels;
  norm.block_groups = choose_block_groups(rows, norm.groups, is_whole ? 64 : 128);
  if (is_whole) return;
  const int blocks = rows.batch * norm.groups / norm.block_groups;
  const int64_t most = std::max(1, 3 * multiprocessors / blocks);
  const int64_t pixels = std::max<int64_t>(split_pixels, divide_up(rows.pixels, most));
  norm.splits = static_cast<int>(divide_up(rows.pixels, pixels));
}

}  // namespace

bool can_normalise_groups(const op::GroupNorm& norm, const Shape& shape, Element element) {
  const Rows rows{nullptr, nullptr, element, 1, 1, static_cast<int>(shape.channels)};
  return choose_block_groups(rows, norm.groups, 0) > 0;
}

Kernel group_norm_kernel(const op::GroupNorm& norm, const Binding& binding, int split_pixels) {
  return [norm, split_pixels, gpu = &binding.gpu, scale = binding.plain(norm.scale),
          bias = binding.plain(norm.bias)](const KernelCall& call) {
    GroupNorm work{
        rows_of(call.inputs[0], call.output), address_of(scale), address_of(bias), norm.groups,
        static_cast<float>(norm.epsilon),     norm.silu};
    divide(work, split_pixels, gpu->card().multiprocessors);
    if (call.statistics) {
      work.statistics_given = call.statistics->defined();
      if (!work.statistics_given) {
        *call.statistics = scale.new_empty({work.rows.batch, norm.groups, 2}, at::kDouble);
      }
      work.statistics = call.statistics->data_ptr<double>();
    }
    at::Tensor partials;
    if (work.splits > 1) {
      partials = scale.new_empty({work.rows.batch, norm.groups, work.splits, 2}, at::kFloat);
      work.partials = partials.data_ptr<float>();
    }
    gpu->launch(work);
  };
}

Kernel layer_norm_kernel(const op::LayerNorm& norm, const Binding& binding) {
  return
      [epsilon = static_cast<float>(norm.epsilon), gpu = &binding.gpu,
       scale = binding.plain(norm.scale), bias = binding.plain(norm.bias)](const KernelCall& call) {
        gpu->launch(LayerNorm{rows_of(call.inputs[0], call.output), address_of(scale),
                              address_of(bias), epsilon});
      };
}

Kernel rms_norm_kernel(const op::RmsNorm& norm, const Binding& binding) {
  return [norm, gpu = &binding.gpu, weight = binding.plain(norm.scale)](const KernelCall& call) {
    gpu->launch(ModulatedNorm{rows_of(call.inputs[0], call.output), address_of(weight),
                              norm.zero_centred ? 1.F : 0.F, address_of_input(call, 1),
                              address_of_input(call, 2), static_cast<float>(norm.epsilon), false,
                              norm.silu});
  };
}

Kernel ada_layer_norm_kernel(const op::AdaLayerNorm& norm, const Binding& binding) {
  return [norm, gpu = &binding.gpu](const KernelCall& call) {
    gpu->launch(ModulatedNorm{rows_of(call.inputs[0], call.output), nullptr, 0,
                              address_of_input(call, 1), address_of_input(call, 2),
                              static_cast<float>(norm.epsilon), true, false});
  };
}

Kernel qk_norm_kernel(const op::QkNorm& norm, const Binding& binding) {
  return [norm, gpu = &binding.gpu,
          weight = norm.scale ? binding.plain(*norm.scale) : at::Tensor()](const KernelCall& call) {
    QkNorm work{rows_of(call.inputs[0], call.output),
                norm.head_width,
                address_of(weight),
                norm.zero_centred ? 1.F : 0.F,
                static_cast<float>(norm.epsilon),
                nullptr,
                0,
                norm.rotates_halves};
    if (call.inputs.size() > 1) {
      const at::Tensor& table = call.inputs[1];
      work.rotations = table.const_data_ptr<float>() + norm.first_token * table.size(3);
      work.table_rows = static_cast<int>(table.size(2));
    }
    gpu->launch(work);
  };
}

}  // namespace overpaint::cuda
