// The ops that are matrix products.
#pragma once

#include "graph/op.h"

namespace overpaint::op {

/// A convolution or, with a kernel of 1, a linear layer. A second input is added to the result,
/// after the activation. A third is a vector that multiplies the result before that addition. With
/// a PReLU, the second input holds its slopes and nothing is added.
struct Conv {
  Weight weight;
  std::optional<Weight> bias;
  int kernel = 1;
  int stride = 1;
  /// Zeros above and to the left. There are kernel / 2 below and to the right.
  int padding = 0;
  /// Doubles the input's height and width first, by repeating pixels.
  bool upsample = false;
  Activation activation = Activation::None;

  static constexpr Info kInfo{.name = "conv", .inputs = 1, .optional_inputs = 2};
  static constexpr std::tuple kFields{
      Field{"weight", &Conv::weight},        Field{"bias", &Conv::bias},
      Field{"kernel", &Conv::kernel},        Field{"stride", &Conv::stride},
      Field{"padding", &Conv::padding},      Field{"upsample", &Conv::upsample},
      Field{"activation", &Conv::activation}};

  bool is_linear() const { return kernel == 1 && stride == 1; }
  /// True for a 3x3 window that keeps the height and the width.
  bool is_same_3x3() const { return kernel == 3 && stride == 1 && padding == 1; }

  Shape result(const Operands& in) const {
    const bool downsamples = kernel == 3 && stride == 2 && (padding == 0 || padding == 1);
    in.require(is_same_3x3() || (!upsample && (downsamples || (is_linear() && padding == 0))),
               "has a convolution with an unsupported kernel size, stride or padding");
    const int64_t rows = weight.shape.empty() ? 0 : weight.shape[0];
    std::vector<int64_t> sizes{rows, in[0].channels, kernel, kernel};
    if (is_linear() && weight.shape.size() == 2) sizes.resize(2);
    in.require_weight(weight, sizes);
    if (bias) in.require_weight(*bias, {rows});
    const int halves = is_gated(activation) ? 2 : 1;
    in.require_divisible(rows, halves, "halves");

    const auto side = [&](int64_t input) {
      const int64_t padded = (upsample ? 2 : 1) * input + padding + kernel / 2;
      if (padded < kernel) throw InputError("The picture is too small for ", in.block, ".");
      return (padded - kernel) / stride + 1;
    };
    const Shape shape{in[0].batch, side(in[0].height), side(in[0].width), rows / halves};
    if (activation == Activation::Prelu) {
      in.require_slopes(shape.channels);
    } else if (in.shapes.size() >= 2) {
      in.require_addend(in[1], shape);
    }
    in.require(
        in.shapes.size() < 3 || (is_linear() && in[2] == Shape{shape.batch, 1, 1, shape.channels}),
        "has a gate that does not fit");
    return shape;
  }

  std::optional<Workload> workload(const Operands& in) const {
    const std::string input = is_linear() ? str(in[0].rows(), "x", in[0].channels)
                                          : str(kernel, "x", kernel, " ", join(in[0].sizes(), "x"));
    return Workload{is_linear() ? "matmul" : "conv",
                    str(input, " to ", weight.shape[0], upsample ? ", upsampled" : "",
                        stride > 1 ? str(", stride ", stride) : "",
                        activation == Activation::None ? "" : ", activated"),
                    in.declared.elements() * in[0].channels * kernel * kernel};
  }
};

/// The inputs are queries, keys and values, with one token for each pixel, or one input that holds
/// all three, concatenated along its channels.
struct Attention {
  int heads = 1;
  bool causal = false;

  static constexpr Info kInfo{.name = "attention", .inputs = 1, .optional_inputs = 2};
  static constexpr std::tuple kFields{Field{"heads", &Attention::heads},
                                      Field{"causal", &Attention::causal}};

  Shape result(const Operands& in) const {
    Shape shape = in[0];
    if (in.shapes.size() == 1) {
      in.require_divisible(shape.channels, 3, "projections");
      shape.channels /= 3;
    } else {
      in.require(in.shapes.size() == 3 && in[1] == in[2] && in[1].batch == shape.batch &&
                     in[1].channels == shape.channels && (!causal || in[1] == shape),
                 "has queries, keys and values that do not fit each other");
    }
    in.require_divisible(shape.channels, heads, "heads");
    return shape;
  }

  std::optional<Workload> workload(const Operands& in) const {
    const Shape& shape = in.declared;
    const int64_t keys = in.shapes.back().pixels();
    return Workload{"attention",
                    str(shape.batch, "x", heads, " heads of ", shape.channels / heads, ", ",
                        shape.pixels(), " by ", keys, causal ? ", causal" : ""),
                    2 * shape.elements() * keys};
  }
};

/// Attention in which a query sees only the first keys. The inputs are queries, keys, values, and
/// the number of keys that are seen: one for each query, or one for each batch entry. That covers
/// padding, causal attention and block-causal attention. The keys and values may have fewer heads
/// than the queries (grouped-query attention).
struct MaskedAttention {
  int heads = 1;

  static constexpr Info kInfo{
      .name = "masked_attention", .inputs = 4, .exact_input = 3, .since_version = 3};
  static constexpr std::tuple kFields{Field{"heads", &MaskedAttention::heads}};

  Shape result(const Operands& in) const {
    in.require_divisible(in[0].channels, heads, "heads");
    in.require(in[1] == in[2] && in[1].batch == in[0].batch &&
                   in[0].channels % in[1].channels == 0 &&
                   in[1].channels % (in[0].channels / heads) == 0,
               "has queries, keys and values that do not fit each other");
    in.require(
        in[3] == Shape{in[0].batch, 1, 1, 1} || in[3] == Shape{in[0].batch, 1, in[0].pixels(), 1},
        "has a mask that does not fit its queries");
    return in[0];
  }
  std::optional<Workload> workload(const Operands& in) const {
    return Workload{
        "attention",
        str(in[0].batch, "x", heads, " heads of ", in[0].channels / heads, ", ", in[0].pixels(),
            " by ", in[1].pixels(), ", masked, keys of ", in[1].channels),
        2 * in[0].elements() * in[1].pixels()};
  }
};

/// The self-attention of ViTDet and SAM. The picture is cut into square windows, and a query sees
/// only its own. The one input holds queries, keys and values, concatenated along its channels.
struct WindowAttention {
  /// The query, key and value of the pixels that pad the picture to whole windows.
  Weight padding;
  /// A vector for each distance between a query's row and a key's, and the same for columns. Their
  /// products with the query are added to the score.
  Weight row_positions;
  Weight column_positions;
  int heads = 1;
  int window = 1;

  static constexpr Info kInfo{.name = "window_attention", .inputs = 1, .since_version = 6};
  static constexpr std::tuple kFields{Field{"padding", &WindowAttention::padding},
                                      Field{"row_positions", &WindowAttention::row_positions},
                                      Field{"column_positions", &WindowAttention::column_positions},
                                      Field{"heads", &WindowAttention::heads},
                                      Field{"window", &WindowAttention::window}};

  Shape result(const Operands& in) const {
    const Shape shape = Attention{heads}.result(in);
    in.require(window >= 1 && window <= 128, "has a window of an unsupported size");
    in.require_weight(padding, {in[0].channels});
    for (const Weight& table : {row_positions, column_positions})
      in.require_weight(table, {2 * window - 1, shape.channels / heads});
    return shape;
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

}  // namespace overpaint::op
