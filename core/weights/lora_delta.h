// The arithmetic of LoRA, LoCon, LoHa, LoKr and DoRA. lora_transforms.h has the other kinds.
#pragma once

#include "weights/lora_file.h"

namespace overpaint {

/// Returns the rows and columns of the layer's weight delta as a matrix, without reading any data.
/// Returns nullopt if the layer's parts are incomplete or do not fit one another.
std::optional<std::pair<int64_t, int64_t>> delta_shape(const LoraLayer& layer);

/// Returns the factor for the delta: alpha over rank, if the layer has both.
double delta_scale(const LoraLayer& layer);

/// True if the layer's delta can be applied to a weight of that shape.
bool delta_fits(const LoraLayer& layer, const Sizes& weight);

at::Tensor with_delta(const at::Tensor& weight, const LoraLayer& layer, double strength);

/// False for the kinds of layer that only the CPU applies.
bool can_merge_on_gpu(const LoraLayer& layer);
/// The layer with its matrices read onto the GPU, for `with_delta` there.
LoraLayer layer_on_gpu(LoraLayer layer, const Upload& upload);

/// The change to some of the `total` rows of a weight, for a plain LoRA with or without DoRA's
/// magnitudes for its rows. Returns nullopt for the kinds whose rows cannot be taken apart.
std::optional<LoraLayer> rows_of(const LoraLayer& layer, int64_t first, int64_t count,
                                 int64_t total);

/// `tensor` with the delta as a side branch. Returns null unless the tensor is quantised, and the
/// delta is the product of two thin matrices. The delta must fit.
std::shared_ptr<const QuantisedMatrix> with_side_branch(const StoredTensor& tensor,
                                                        const LoraLayer& layer, double strength);

}  // namespace overpaint
