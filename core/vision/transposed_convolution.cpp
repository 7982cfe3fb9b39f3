#include "vision/transposed_convolution.h"

#include <ATen/core/Tensor.h>

namespace overpaint {

void transposed_to_linear(WeightSource& weights, const std::string& layer, int64_t side) {
  const int64_t inputs = weights.size(layer + "weight", 0);
  const int64_t outputs = weights.size(layer + "bias", 0);
  weights.require({{layer + "weight", {inputs, outputs, side, side}}, {layer + "bias", {outputs}}});
  StoredTensor& weight = weights.tensors.at(layer + "weight");
  weight.shape = {side * side * outputs, inputs};
  weight.read = [read = weight.read, inputs, outputs, half = side / 2] {
    return read()
        .reshape({inputs, outputs, 2, half, 2, half})
        .permute({2, 4, 3, 5, 1, 0})
        .contiguous();
  };
  StoredTensor& bias = weights.tensors.at(layer + "bias");
  bias.shape = {side * side * outputs};
  bias.read = [read = bias.read, side] { return read().flatten().repeat(side * side); };
}

}  // namespace overpaint
