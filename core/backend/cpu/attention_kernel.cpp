#include <omp.h>

#include "backend/cpu/kernels.h"
#include "base/numbers.h"

namespace overpaint::cpu {
namespace {

/// The sizes and strides that all heads share.
AttentionHead layout(const op::Attention& attention, int64_t key_block, const KernelCall& call) {
  const at::Tensor& queries = call.inputs[0];
  const int64_t per_word = 4 / queries.element_size();
  AttentionHead head{.query_count = queries.size(1) * queries.size(2),
                     .key_count = call.inputs[1].size(1) * call.inputs[1].size(2),
                     .width = queries.size(3) / attention.heads,
                     .stride = queries.size(3),
                     .causal = attention.causal,
                     .key_block = key_block};
  head.key_words = divide_up(head.width, per_word);
  head.padded_width = round_up(head.width, kTileRows);
  head.block_words = key_block * head.key_words + head.padded_width * key_block / per_word;
  return head;
}

void attend(const op::Attention& attention, int64_t key_block, const Routines& routines,
            Arena& arena, const KernelCall& call) {
  const AttentionHead shared = layout(attention, key_block, call);
  std::vector heads(call.output.size(0) * attention.heads, shared);
  const int64_t head_words = divide_up(shared.key_count, key_block) * shared.block_words;
  const int64_t scratch_words = (shared.key_words + shared.padded_width) * routines.panel_width;
  const int64_t all_scratch = omp_get_max_threads() * scratch_words;
  const at::Tensor scratch =
      arena.reserve(4 * (all_scratch + std::ssize(heads) * head_words), at::kInt);

  run_tasks(std::ssize(heads), call.stop, [&](int64_t index) {
    const auto start = [&](const at::Tensor& tensor) {
      const int64_t batch_elements = tensor.numel() / tensor.size(0);
      return element_at(tensor, index / attention.heads * batch_elements +
                                    index % attention.heads * shared.width);
    };
    AttentionHead& head = heads[index];
    head.queries = start(call.inputs[0]);
    head.keys = start(call.inputs[1]);
    head.values = start(call.inputs[2]);
    head.output = start(call.output);
    head.packed = static_cast<Word*>(element_at(scratch, all_scratch + index * head_words));
    std::fill_n(head.packed, head_words, 0);
    routines.pack_keys(head);
  });

  const int64_t blocks = divide_up(shared.query_count, routines.panel_width);
  run_tasks(std::ssize(heads) * blocks, call.stop, [&](int64_t task) {
    routines.attend(heads[task / blocks], task % blocks * routines.panel_width,
                    static_cast<Word*>(element_at(scratch, omp_get_thread_num() * scratch_words)));
  });
}

}  // namespace

Kernel attention_kernel(const op::Attention& attention, const Binding& binding, int64_t key_block) {
  return [attention, key_block, &routines = binding.routines,
          &scratch = binding.scratch](const KernelCall& call) {
    // Only a graph that was compiled for a GPU stacks the three operands, and so needs copies.
    std::vector<at::Tensor> operands = attention_operands(call.inputs);
    for (at::Tensor& operand : operands) operand = operand.contiguous();
    attend(attention, key_block, routines, scratch, {operands, call.output, call.stop});
  };
}

}  // namespace overpaint::cpu
