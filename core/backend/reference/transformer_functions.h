// The arithmetic of the reference kernels for transformers and their VAEs. graph/ops/ describes it.
#pragma once

#include <ATen/core/Tensor.h>

#include <span>

namespace overpaint {

/// Normalises the last axis, in fp32.
at::Tensor rms_normalised(const at::Tensor& x, const at::Tensor& scale, bool zero_centred,
                          double epsilon);
/// `modulation` is empty, or a scale, or a scale and a shift.
at::Tensor modulated(const at::Tensor& x, std::span<const at::Tensor> modulation);
/// `heads` is [batch, tokens, heads, width]. See op::QkNorm for `rotations`.
at::Tensor rotated(const at::Tensor& heads, const at::Tensor& rotations, bool rotates_halves);
at::Tensor masked_attention(const at::Tensor& queries, const at::Tensor& keys,
                            const at::Tensor& values, const at::Tensor& visible_keys, int heads);
/// See op::WindowAttention. The tables of positions give the window's side.
at::Tensor window_attention(const at::Tensor& stacked, const at::Tensor& padding,
                            const at::Tensor& row_positions, const at::Tensor& column_positions,
                            int heads);

at::Tensor patchified(const at::Tensor& x, bool channels_last);
at::Tensor unpatchified(const at::Tensor& x, bool channels_last);
at::Tensor averaged_down(const at::Tensor& x, int side, int frames, int64_t channels);
at::Tensor repeated_up(const at::Tensor& x, int frames, int64_t channels);

}  // namespace overpaint
