#include "backend/reference/reference.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/group_norm.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/upsample_nearest2d.h>

#include "backend/quantised_weight.h"
#include "backend/reference/transformer_functions.h"

namespace overpaint {
namespace {

using at::Tensor;
using Inputs = std::span<const Tensor>;

/// Makes a kernel from a function of the inputs. That must return a new tensor, and not a view of
/// an input, whose place in the arena will be reused.
Kernel computing(const auto& function) {
  return [function](const KernelCall& call) { call.output = function(call.inputs).contiguous(); };
}

Tensor to_nchw(const Tensor& x) { return x.permute({0, 3, 1, 2}); }
Tensor to_nhwc(const Tensor& x) { return x.permute({0, 2, 3, 1}); }

/// `in` are the op's inputs, for the slopes of a PReLU.
Tensor activate(const Tensor& x, Activation activation, Inputs in) {
  switch (activation) {
    case Activation::Silu: return at::silu(x);
    case Activation::Gelu: return at::gelu(x);
    case Activation::QuickGelu: return x.mul(x.mul(1.702).sigmoid());
    case Activation::Geglu: return x.chunk(2, -1)[0].mul(at::gelu(x.chunk(2, -1)[1]));
    case Activation::Swiglu: return at::silu(x.chunk(2, -1)[0]).mul(x.chunk(2, -1)[1]);
    case Activation::TanhGelu: return at::gelu(x, "tanh");
    case Activation::Tanh: return x.tanh();
    case Activation::Sigmoid: return x.sigmoid();
    case Activation::Relu: return x.relu();
    case Activation::LeakyRelu: return at::leaky_relu(x, kLeakySlope);
    case Activation::Prelu: return x.where(x.ge(0), x.mul(in[1]));
    case Activation::None: break;
  }
  return x;
}

Tensor enlarge(const Tensor& x, const Shape& shape) {
  return to_nhwc(at::upsample_nearest2d(to_nchw(x), {shape.height, shape.width}));
}

Tensor convolve(Tensor x, const Tensor& weight, const Tensor& bias, const op::Conv& conv,
                const Shape& shape) {
  if (conv.is_linear()) return at::linear(x, weight.flatten(1), bias);
  x = to_nchw(conv.upsample ? enlarge(x, shape) : x);
  const auto excess = [&](int64_t output, int64_t input) {
    return std::max<int64_t>(0,
                             (output - 1) * conv.stride + conv.kernel - 2L * conv.padding - input);
  };
  const int64_t right = excess(shape.width, x.size(3));
  const int64_t below = excess(shape.height, x.size(2));
  if (right > 0 || below > 0) x = at::constant_pad_nd(x, {0, right, 0, below});
  return to_nhwc(at::conv2d(x, weight, bias, conv.stride, conv.padding));
}

Tensor normalise_by(Tensor& statistics, const Tensor& x, const op::GroupNorm& norm,
                    const Tensor& scale, const Tensor& bias) {
  const Tensor grouped = x.flatten(1, 2).unflatten(2, {norm.groups, -1}).to(at::kFloat);
  if (!statistics.defined()) {
    const Tensor mean = grouped.mean({1, 3}).unsqueeze(2);
    statistics = at::cat({mean, grouped.var({1, 3}, false).unsqueeze(2)}, 2).to(at::kDouble);
  }
  const std::vector<Tensor> moments = statistics.to(grouped).unsqueeze(1).chunk(2, 3);
  const Tensor normal = grouped.sub(moments[0]).div_(moments[1].add(norm.epsilon).sqrt());
  return normal.reshape(x.sizes()).mul_(scale).add_(bias).to(x);
}

/// The reference kernel of each op.
struct ReferenceTable {
  Shape shape;
  at::TensorOptions options;
  PackedWeights& weights;

  Tensor load(const Weight& weight) const {
    return weights.get(weight, plain_packing(options.dtype().toScalarType()));
  }

  /// A quantised weight is widened for each call.
  std::function<Tensor()> weight_of(const op::Conv& conv) const {
    if (const auto stored = QuantisedWeight::of(conv, weights, options.dtype().toScalarType()))
      return [stored = *stored, options = options] { return stored.widen().to(options); };
    return [whole = load(conv.weight)] { return whole; };
  }

  /// An input is copied in by the network, and has no kernel.
  Kernel operator()(const op::Input&) const { return {}; }

  Kernel operator()(const op::Conv& conv) const {
    return computing([conv, shape = shape, weight = weight_of(conv),
                      bias = conv.bias ? load(*conv.bias) : Tensor()](Inputs in) {
      const Tensor y = activate(convolve(in[0], weight(), bias, conv, shape), conv.activation, in);
      if (in.size() > 2) return in[1].addcmul(y, in[2]);
      return in.size() > 1 && conv.activation != Activation::Prelu ? y.add(in[1]) : y;
    });
  }

  Kernel operator()(const op::GroupNorm& norm) const {
    return [norm, scale = load(norm.scale), bias = load(norm.bias)](const KernelCall& call) {
      const Tensor& x = call.inputs[0];
      // The channels-last kernel takes the variance from a sum of squares, which cancels badly.
      const Tensor y = call.statistics
                           ? normalise_by(*call.statistics, x, norm, scale, bias)
                           : to_nhwc(at::group_norm(to_nchw(x).contiguous(), norm.groups, scale,
                                                    bias, norm.epsilon));
      call.output = (norm.silu ? at::silu(y) : y).contiguous();
    };
  }

  Kernel operator()(const op::LayerNorm& norm) const {
    return computing(
        [epsilon = norm.epsilon, scale = load(norm.scale), bias = load(norm.bias)](Inputs in) {
          return at::layer_norm(in[0], scale.sizes(), scale, bias, epsilon);
        });
  }

  Kernel operator()(const op::Attention& attention) const {
    return computing([attention](Inputs given) {
      const std::vector<Tensor> in = attention_operands(given);
      const auto by_head = [&](const Tensor& x) {
        return x.flatten(1, 2).unflatten(2, {attention.heads, -1}).transpose(1, 2);
      };
      return at::scaled_dot_product_attention(by_head(in[0]), by_head(in[1]), by_head(in[2]), {}, 0,
                                              attention.causal)
          .transpose(1, 2)
          .reshape(in[0].sizes());
    });
  }

  Kernel operator()(const op::Activate& op) const {
    return computing([op](Inputs in) { return activate(in[0], op.activation, in); });
  }

  Kernel operator()(const op::Add&) const {
    return computing([](Inputs in) { return in[0].add(in[1]); });
  }

  Kernel operator()(const op::Concat&) const {
    return computing([](Inputs in) { return at::cat({in[0], in[1]}, -1); });
  }

  Kernel operator()(const op::Upsample&) const {
    return computing([shape = shape](Inputs in) { return enlarge(in[0], shape); });
  }

  Kernel operator()(const op::Interpolate&) const {
    return computing([shape = shape](Inputs in) {
      return to_nhwc(at::upsample_bilinear2d(to_nchw(in[0]), {shape.height, shape.width}, true));
    });
  }

  Kernel operator()(const op::Embed& embed) const {
    return computing([tokens = load(embed.tokens), positions = load(embed.positions)](Inputs in) {
      const Tensor known = at::embedding(tokens, in[0].clamp_min(0).squeeze(-1).to(at::kLong));
      return known.where(in[0].ge(0), in[1]).add(positions);
    });
  }

  Kernel operator()(const op::Sinusoid& sinusoid) const {
    const int half = sinusoid.width / 2;
    const Tensor frequencies = at::arange(half, options.dtype(at::kFloat))
                                   .mul(-std::log(10000.0))
                                   .div(half - sinusoid.frequency_shift)
                                   .exp();
    return computing(
        [frequencies, cosines_first = sinusoid.cosines_first, options = options](Inputs in) {
          const Tensor angles = in[0].unsqueeze(-1).mul(frequencies);
          const Tensor waves = cosines_first ? at::cat({angles.cos(), angles.sin()}, -1)
                                             : at::cat({angles.sin(), angles.cos()}, -1);
          return waves.flatten(3).to(options);
        });
  }

  Kernel operator()(const op::Pick&) const {
    return computing([shape = shape](Inputs in) {
      return in[0].gather(2, in[1].to(at::kLong).expand(shape.sizes()));
    });
  }

  Kernel operator()(const op::RmsNorm& norm) const {
    return computing([norm, scale = load(norm.scale)](Inputs in) {
      const Tensor y =
          modulated(rms_normalised(in[0], scale, norm.zero_centred, norm.epsilon), in.subspan(1));
      return (norm.silu ? at::silu(y) : y).to(in[0]);
    });
  }

  Kernel operator()(const op::AdaLayerNorm& norm) const {
    return computing([norm](Inputs in) {
      const Tensor y = at::layer_norm(in[0].to(at::kFloat), in[0].size(3), {}, {}, norm.epsilon);
      return modulated(y, in.subspan(1)).to(in[0]);
    });
  }

  Kernel operator()(const op::QkNorm& norm) const {
    return computing([norm, scale = norm.scale ? load(*norm.scale) : Tensor()](Inputs in) {
      Tensor heads = in[0].flatten(1, 2).unflatten(2, {-1, norm.head_width}).to(at::kFloat);
      if (norm.scale) heads = rms_normalised(heads, scale, norm.zero_centred, norm.epsilon);
      if (in.size() > 1)
        heads =
            rotated(heads, in[1].narrow(2, norm.first_token, heads.size(1)), norm.rotates_halves);
      return heads.reshape(in[0].sizes()).to(in[0].scalar_type(), false, /*copy=*/true);
    });
  }

  Kernel operator()(const op::MaskedAttention& attention) const {
    return computing([attention](Inputs in) {
      return masked_attention(in[0], in[1], in[2], in[3], attention.heads);
    });
  }

  Kernel operator()(const op::WindowAttention& attention) const {
    return computing([attention, padding = load(attention.padding),
                      rows = load(attention.row_positions),
                      columns = load(attention.column_positions)](Inputs in) {
      return window_attention(in[0], padding, rows, columns, attention.heads);
    });
  }

  Kernel operator()(const op::Gate&) const {
    return computing(
        [](Inputs in) { return in.size() > 2 ? in[2].addcmul(in[0], in[1]) : in[0].mul(in[1]); });
  }

  Kernel operator()(const op::Parameter& parameter) const {
    return computing([shape = shape, weight = load(parameter.weight)](Inputs) {
      return weight.flatten().expand(shape.sizes()).clone();
    });
  }

  Kernel operator()(const op::JoinTokens&) const {
    return computing([](Inputs in) {
      return at::cat({in[0].flatten(1, 2), in[1].flatten(1, 2)}, 1).unsqueeze(1);
    });
  }

  Kernel operator()(const op::Slice& slice) const {
    return computing([slice, shape = shape](Inputs in) {
      return in[0]
          .flatten(1, 2)
          .narrow(1, slice.first_token, shape.pixels())
          .narrow(2, slice.first_channel, shape.channels)
          .clone()
          .reshape(shape.sizes());
    });
  }

  Kernel operator()(const op::Reshape&) const {
    return computing([shape = shape](Inputs in) { return in[0].clone().view(shape.sizes()); });
  }

  Kernel operator()(const op::Transpose&) const {
    return computing([](Inputs in) { return in[0].flatten(1, 2).mT().unsqueeze(1).clone(); });
  }

  Kernel operator()(const op::PadTokens&) const {
    return computing([](Inputs in) {
      const Tensor places = at::arange(in[0].size(2), in[2].options()).unsqueeze(1);
      return in[0].where(places.lt(in[2]), in[1]);
    });
  }

  Kernel operator()(const op::Patchify& op) const {
    return computing([op](Inputs in) { return patchified(in[0], op.channels_last); });
  }

  Kernel operator()(const op::Unpatchify& op) const {
    return computing([op](Inputs in) { return unpatchified(in[0], op.channels_last); });
  }

  Kernel operator()(const op::AverageDown& op) const {
    return computing([op, shape = shape](Inputs in) {
      return averaged_down(in[0], op.side, op.frames, shape.channels);
    });
  }

  Kernel operator()(const op::RepeatUp& op) const {
    return computing(
        [op, shape = shape](Inputs in) { return repeated_up(in[0], op.frames, shape.channels); });
  }
};

}  // namespace

Kernel reference_kernel(const Node& node, const at::TensorOptions& options,
                        PackedWeights& weights) {
  return std::visit(ReferenceTable{node.shape, options, weights}, node.op);
}

}  // namespace overpaint
