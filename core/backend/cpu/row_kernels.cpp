// The kernels that pass over their rows once or twice, and are bound by memory.
#include <ATen/ops/ones.h>

#include "backend/cpu/kernels.h"
#include "base/numbers.h"

namespace overpaint::cpu {
namespace {

using at::Tensor;

Tensor load_fp32(const Weight& weight, const Binding& binding) {
  return binding.weights.get(weight, {"fp32", [](const Tensor& source) { return source; }});
}

/// Cuts a call's pixels into blocks that fit the cache, none of which spans two batch entries.
struct Blocks {
  explicit Blocks(const KernelCall& kernel_call)
      : call(kernel_call),
        channels(call.output.size(3)),
        pixels(call.output.size(1) * call.output.size(2)),
        rows(std::clamp<int64_t>(32768 / channels, 16, 1024)),
        per_batch(divide_up(pixels, rows)),
        count(per_batch * call.output.size(0)) {}

  Range range(int64_t block) const {
    const int64_t batch_start = block / per_batch * pixels;
    const int64_t begin = batch_start + block % per_batch * rows;
    return {begin, std::min(begin + rows, batch_start + pixels)};
  }

  Rows operator[](int64_t block) const {
    const auto [begin, end] = range(block);
    return {element_at(call.inputs[0], begin * channels), element_at(call.output, begin * channels),
            end - begin, channels};
  }

  const KernelCall& call;
  int64_t channels;
  int64_t pixels;
  int64_t rows;
  int64_t per_batch;
  int64_t count;
};

/// A norm's factors and biases in fp32, with a row for each batch entry. The call's inputs after
/// the first modulate them.
struct Modulation {
  Modulation(const Tensor& scale, const KernelCall& call) {
    const std::array<int64_t, 2> sizes{call.output.size(0), call.output.size(3)};
    const auto vectors = [&](size_t input) {
      return input < call.inputs.size() ? call.inputs[input].view(sizes).to(at::kFloat)
                                        : scale.new_zeros(sizes);
    };
    factors = vectors(1).add(1).mul_(scale);
    biases = vectors(2);
  }

  Tensor factors;
  Tensor biases;
};

const float* row_of(const Tensor& vectors, int64_t row) {
  return vectors.const_data_ptr<float>() + row * vectors.size(1);
}

struct GroupNormKernel {
  op::GroupNorm norm;
  const Routines* routines;
  Tensor scale;
  Tensor bias;

  void operator()(const KernelCall& call) const {
    const Blocks blocks(call);
    const int64_t channels = blocks.channels;
    const bool given = call.statistics && call.statistics->defined();
    const Tensor statistics = given ? *call.statistics : measure(blocks);
    if (call.statistics) *call.statistics = statistics;

    std::vector<float> factors(call.output.size(0) * channels);
    std::vector<float> shifts(factors.size());
    for (int64_t at = 0; at < std::ssize(factors); ++at) {
      const double* group = statistics.const_data_ptr<double>() + at / (channels / norm.groups) * 2;
      const double factor =
          scale.const_data_ptr<float>()[at % channels] / std::sqrt(group[1] + norm.epsilon);
      factors[at] = static_cast<float>(factor);
      shifts[at] =
          static_cast<float>(bias.const_data_ptr<float>()[at % channels] - group[0] * factor);
    }

    run_tasks(blocks.count, call.stop, [&](int64_t block) {
      const int64_t first = block / blocks.per_batch * channels;
      routines->scale_and_shift(blocks[block], &factors[first], &shifts[first], norm.silu);
    });
  }

  Tensor measure(const Blocks& blocks) const {
    const KernelCall& call = blocks.call;
    std::vector<float> means(blocks.count * blocks.channels);
    std::vector<float> squares(means.size());
    run_tasks(blocks.count, call.stop, [&](int64_t block) {
      const int64_t first = block * blocks.channels;
      routines->moments(blocks[block], &means[first], &squares[first]);
    });

    Tensor statistics = allocate({call.output.size(0), norm.groups, 2}, at::kDouble);
    auto* values = statistics.data_ptr<double>();
    const int64_t group_size = blocks.channels / norm.groups;
    run_tasks(call.output.size(0) * norm.groups, call.stop, [&](int64_t task) {
      const Range group{task % norm.groups * group_size, (task % norm.groups + 1) * group_size};
      std::tie(values[2 * task], values[2 * task + 1]) =
          merge_moments(blocks, task / norm.groups, group, means, squares);
    });
    return statistics;
  }

  /// A group's mean and variance, from the moments of its channels in each block.
  static std::pair<double, double> merge_moments(const Blocks& blocks, int64_t batch, Range group,
                                                 std::span<const float> means,
                                                 std::span<const float> squares) {
    double sum = 0;
    double square_sum = 0;
    for (int64_t block = batch * blocks.per_batch; block < (batch + 1) * blocks.per_batch;
         ++block) {
      const auto rows = static_cast<double>(blocks.range(block).end - blocks.range(block).begin);
      for (int64_t at = group.begin; at < group.end; ++at) {
        const double mean = means[block * blocks.channels + at];
        sum += rows * mean;
        square_sum += rows * mean * mean + squares[block * blocks.channels + at];
      }
    }
    const auto count = static_cast<double>(blocks.pixels * (group.end - group.begin));
    return {sum / count, std::max(square_sum / count - std::pow(sum / count, 2), 0.0)};
  }
};

}  // namespace

Kernel group_norm_kernel(const op::GroupNorm& norm, const Binding& binding) {
  return GroupNormKernel{norm, &binding.routines, load_fp32(norm.scale, binding),
                         load_fp32(norm.bias, binding)};
}

Kernel layer_norm_kernel(const op::LayerNorm& norm, const Binding& binding) {
  return [&routines = binding.routines, epsilon = static_cast<float>(norm.epsilon),
          scale = load_fp32(norm.scale, binding),
          bias = load_fp32(norm.bias, binding)](const KernelCall& call) {
    const Blocks blocks(call);
    run_tasks(blocks.count, call.stop, [&](int64_t block) {
      routines.layer_norm(blocks[block], scale.const_data_ptr<float>(),
                          bias.const_data_ptr<float>(), epsilon);
    });
  };
}

Kernel rms_norm_kernel(const op::RmsNorm& norm, const Binding& binding) {
  return [norm, &routines = binding.routines,
          scale = load_fp32(norm.scale, binding)](const KernelCall& call) {
    const Blocks blocks(call);
    const Modulation modulation(norm.zero_centred ? scale.add(1) : scale, call);
    run_tasks(blocks.count, call.stop, [&](int64_t block) {
      const int64_t batch = block / blocks.per_batch;
      routines.rms_norm(blocks[block], row_of(modulation.factors, batch),
                        row_of(modulation.biases, batch), static_cast<float>(norm.epsilon),
                        norm.silu);
    });
  };
}

Kernel ada_layer_norm_kernel(const op::AdaLayerNorm& norm, const Binding& binding) {
  return [norm, &routines = binding.routines](const KernelCall& call) {
    const Blocks blocks(call);
    const Modulation modulation(at::ones({1}), call);
    run_tasks(blocks.count, call.stop, [&](int64_t block) {
      const int64_t batch = block / blocks.per_batch;
      routines.layer_norm(blocks[block], row_of(modulation.factors, batch),
                          row_of(modulation.biases, batch), static_cast<float>(norm.epsilon));
    });
  };
}

Kernel qk_norm_kernel(const op::QkNorm& norm, const Binding& binding) {
  return
      [norm, &routines = binding.routines,
       stored = norm.scale ? load_fp32(*norm.scale, binding) : Tensor()](const KernelCall& call) {
        const Blocks blocks(call);
        const Tensor scale = norm.scale && norm.zero_centred ? stored.add(1) : stored;
        run_tasks(blocks.count, call.stop, [&](int64_t block) {
          HeadNorm head{norm.head_width, norm.scale ? scale.const_data_ptr<float>() : nullptr,
                        nullptr, static_cast<float>(norm.epsilon), norm.rotates_halves};
          if (call.inputs.size() > 1) {
            const Tensor& table = call.inputs[1];
            const int64_t row = block / blocks.per_batch * table.size(2) + norm.first_token +
                                blocks.range(block).begin % blocks.pixels;
            head.rotations = table.const_data_ptr<float>() + row * table.size(3);
          }
          routines.qk_norm(blocks[block], head);
        });
      };
}

Kernel gate_kernel(const Binding& binding) {
  return [&routines = binding.routines](const KernelCall& call) {
    const Blocks blocks(call);
    const bool is_vector = call.inputs[1].sizes() != call.output.sizes();
    run_tasks(blocks.count, call.stop, [&](int64_t block) {
      const int64_t first = blocks.range(block).begin * blocks.channels;
      routines.gate(blocks[block],
                    element_at(call.inputs[1],
                               is_vector ? block / blocks.per_batch * blocks.channels : first),
                    is_vector ? 0 : blocks.channels,
                    call.inputs.size() > 2 ? element_at(call.inputs[2], first) : nullptr);
    });
  };
}

Kernel concat_kernel() {
  return [](const KernelCall& call) {
    // An input that already lies in its place is not copied.
    const int64_t split = call.inputs[0].size(3);
    call.output.slice(3, 0, split).copy_(call.inputs[0]);
    call.output.slice(3, split).copy_(call.inputs[1]);
  };
}

}  // namespace overpaint::cpu
