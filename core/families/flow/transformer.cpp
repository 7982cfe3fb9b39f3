#include "families/flow/transformer.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/full.h>

namespace overpaint::flow {

at::Tensor pad_rows(const at::Tensor& rows, int64_t length) {
  return at::constant_pad_nd(rows, {0, 0, 0, length - rows.size(2)});
}

at::Tensor count_tensor(int64_t count) {
  return at::full({1, 1, 1, 1}, static_cast<double>(count), at::kFloat);
}

}  // namespace overpaint::flow
