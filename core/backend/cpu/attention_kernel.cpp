#include <omp.h>

#include "backend/cpu/kernels.h"
#include "base/numbers.h"

namespace overpaint::cpu {
namespace {

/// The most memory that packed keys and values take at a time, unless one head needs more.
constexpr int64_t kPackedKeyBytes = 64 * kMebibyte;
constexpr int64_t kFewKeys = 256;

struct AttentionKernel {
  op::Attention attention;
  int64_t key_block;
  int64_t panel_width;
  AttentionRoutines routines;
  bool uses_amx;
  Arena* arena;

  void operator()(const KernelCall& given) const {
    // Only an attention whose three operands are stacked in one input needs copies.
    std::vector<at::Tensor> operands = attention_operands(given.inputs);
    for (at::Tensor& operand : operands) operand = operand.contiguous();
    const KernelCall call{operands, given.output, given.stop};

    const AttentionHead shared = layout(call);
    const int64_t key_heads = call.output.size(0) * shared.key_stride / shared.width;
    const int64_t at_once = std::max<int64_t>(1, kPackedKeyBytes / 4 / packed_words(shared));
    for (int64_t first = 0; first < key_heads; first += at_once)
      attend(call, shared, {first, std::min(key_heads, first + at_once)});
  }

  /// The sizes and strides that all heads share.
  AttentionHead layout(const KernelCall& call) const {
    const at::Tensor& queries = call.inputs[0];
    const at::Tensor& keys = call.inputs[1];
    const int64_t per_word = 4 / queries.element_size();
    const int64_t tile_rows = uses_amx ? kAmxBlock : kTileRows;
    AttentionHead head{.query_count = queries.size(1) * queries.size(2),
                       .key_count = keys.size(1) * keys.size(2),
                       .width = queries.size(3) / attention.heads,
                       .stride = queries.size(3),
                       .key_stride = keys.size(3),
                       .causal = attention.causal};
    head.key_block = std::min(key_block, round_up(head.key_count, tile_rows));
    head.padded_width = round_up(head.width, tile_rows);
    head.key_words = divide_up(uses_amx ? head.padded_width : head.width, per_word);
    head.block_words =
        head.key_block * head.key_words + head.padded_width * head.key_block / per_word;
    return head;
  }

  static int64_t packed_words(const AttentionHead& head) {
    return divide_up(head.key_count, head.key_block) * head.block_words;
  }

  /// Runs the heads of queries that read those heads of keys, counted through the whole batch.
  void attend(const KernelCall& call, const AttentionHead& shared, Range key_heads) const {
    const int64_t count = key_heads.end - key_heads.begin;
    const int64_t group = shared.stride / shared.key_stride;
    const int64_t scratch_words = (shared.key_words + shared.padded_width) * panel_width;
    const int64_t all_scratch = omp_get_max_threads() * scratch_words;
    const at::Tensor scratch =
        arena->reserve(4 * (all_scratch + count * packed_words(shared)), at::kInt);
    const auto start = [&](const at::Tensor& tensor, int64_t head) {
      const int64_t heads = tensor.size(3) / shared.width;
      return element_at(
          tensor, head / heads * (tensor.numel() / tensor.size(0)) + head % heads * shared.width);
    };

    std::vector heads(count, shared);
    run_tasks(count, call.stop, [&](int64_t index) {
      AttentionHead& head = heads[index];
      head.keys = start(call.inputs[1], key_heads.begin + index);
      head.values = start(call.inputs[2], key_heads.begin + index);
      head.packed =
          static_cast<Word*>(element_at(scratch, all_scratch + index * packed_words(shared)));
      std::fill_n(head.packed, packed_words(shared), 0);
      routines.pack_keys(head);
    });

    const int64_t blocks = divide_up(shared.query_count, panel_width);
    const auto attend_block = [&](int64_t index, int64_t block) {
      AttentionHead head = heads[index / group];
      const int64_t query_head = key_heads.begin * group + index;
      head.queries = start(call.inputs[0], query_head);
      head.output = start(call.output, query_head);
      if (call.inputs.size() > 3) {
        const at::Tensor& counts = call.inputs[3];
        head.visible_keys =
            counts.const_data_ptr<float>() + query_head / attention.heads * counts.size(2);
        head.visible_step = counts.size(2) > 1 ? 1 : 0;
      }
      auto* own_scratch =
          static_cast<Word*>(element_at(scratch, omp_get_thread_num() * scratch_words));
      routines.attend(head, block * panel_width, own_scratch);
    };
    // With few keys, reading the queries costs most. One task then takes all of a token's heads,
    // which share their cache lines.
    const bool takes_all_heads = shared.key_count <= kFewKeys && blocks >= omp_get_max_threads();
    const int64_t task_heads = takes_all_heads ? attention.heads : 1;
    run_tasks(divide_up(count * group, task_heads) * blocks, call.stop, [&](int64_t task) {
      const int64_t first = task / blocks * task_heads;
      for (int64_t index = first; index < std::min(first + task_heads, count * group); ++index)
        attend_block(index, task % blocks);
    });
  }
};

}  // namespace

Kernel attention_kernel(const op::Attention& attention, const Binding& binding, int64_t key_block) {
  const Routines& all = binding.routines;
  return AttentionKernel{attention,     key_block, all.panel_width,
                         all.attention, false,     &binding.scratch};
}

Kernel integer_attention_kernel(const op::Attention& attention, const Binding& binding,
                                int64_t key_block) {
  const Routines& all = binding.routines;
  return AttentionKernel{attention, key_block,       all.panel_width, all.integer_attention,
                         false,     &binding.scratch};
}

Kernel amx_attention_kernel(const op::Attention& attention, const Binding& binding,
                            int64_t key_block) {
  const Routines& all = binding.routines;
  const AttentionRoutines routines{all.attention.pack_keys, binding.amx->attend};
  return AttentionKernel{attention, key_block, all.panel_width, routines, true, &binding.scratch};
}

}  // namespace overpaint::cpu
