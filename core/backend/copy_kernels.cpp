#include "backend/copy_kernels.h"

namespace overpaint {

Kernel join_tokens_kernel() {
  return [](const KernelCall& call) {
    const at::Tensor joined = call.output.flatten(1, 2);
    const at::Tensor first = call.inputs[0].flatten(1, 2);
    joined.slice(1, 0, first.size(1)).copy_(first);
    joined.slice(1, first.size(1)).copy_(call.inputs[1].flatten(1, 2));
  };
}

Kernel slice_kernel(const op::Slice& slice) {
  return [slice](const KernelCall& call) {
    const at::Tensor part = call.output.flatten(1, 2);
    part.copy_(call.inputs[0]
                   .flatten(1, 2)
                   .narrow(1, slice.first_token, part.size(1))
                   .narrow(2, slice.first_channel, part.size(2)));
  };
}

}  // namespace overpaint
