// The CPU's fast kernels: each packs its weights, and shares its work among the threads.
#pragma once

#include "backend/arena.h"
#include "backend/backend.h"
#include "backend/cpu/simd/routines.h"

namespace overpaint::cpu {

struct Binding {
  const Routines& routines;
  Precision precision;
  at::ScalarType type;
  PackedWeights& weights;
  Arena& scratch;
  /// Null unless the precision is bf16 and the processor has a matrix unit.
  const AmxRoutines* amx;
};

bool winograd_can_run(const op::Conv& conv);
bool amx_can_run(const op::Conv& conv);
bool amx_can_convolve(const op::Conv& conv);

/// All of a convolution but its weights. `input` is the call's, with whole words in each pixel.
Convolution describe_convolution(const op::Conv& conv, const at::Tensor& input,
                                 const at::Tensor& zeros, const KernelCall& call);

/// `block` is how many rows, or patches, share one pass over the weights.
Kernel direct_kernel(const op::Conv& conv, const Binding& binding, int64_t block);
Kernel winograd_kernel(const op::Conv& conv, const Binding& binding, int64_t block);
Kernel amx_kernel(const op::Conv& conv, const Binding& binding, int64_t block);
Kernel amx_conv_kernel(const op::Conv& conv, const Binding& binding, int64_t region_kibibytes);
/// These three also run an op::MaskedAttention, whose mask is the call's fourth input.
Kernel attention_kernel(const op::Attention& attention, const Binding& binding, int64_t key_block);
Kernel integer_attention_kernel(const op::Attention& attention, const Binding& binding,
                                int64_t key_block);
Kernel amx_attention_kernel(const op::Attention& attention, const Binding& binding,
                            int64_t key_block);
Kernel group_norm_kernel(const op::GroupNorm& norm, const Binding& binding);
Kernel layer_norm_kernel(const op::LayerNorm& norm, const Binding& binding);
Kernel rms_norm_kernel(const op::RmsNorm& norm, const Binding& binding);
Kernel ada_layer_norm_kernel(const op::AdaLayerNorm& norm, const Binding& binding);
Kernel qk_norm_kernel(const op::QkNorm& norm, const Binding& binding);
Kernel gate_kernel(const Binding& binding);
Kernel concat_kernel();

inline void* element_at(const at::Tensor& tensor, int64_t index) {
  return static_cast<char*>(tensor.data_ptr()) + index * tensor.element_size();
}

/// Runs `task(0)` to `task(count - 1)`, each on a free thread, until `stop` is requested.
template <class Task>
void run_tasks(int64_t count, const std::stop_token& stop, const Task& task) {
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (int64_t index = 0; index < count; ++index) {
    if (!stop.stop_requested()) task(index);
  }
}

}  // namespace overpaint::cpu
