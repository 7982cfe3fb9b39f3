#include "nets/tiny_decoder.h"

namespace overpaint {
namespace {

Value tiny_block(const Builder& block, Value x) {
  Value h = block.activate((block / "conv.0").conv(x, x.channels()), Activation::Relu);
  h = block.activate((block / "conv.2").conv(h, x.channels()), Activation::Relu);
  return block.activate(block.add((block / "conv.4").conv(h, x.channels()), x), Activation::Relu);
}

}  // namespace

Graph tiny_decoder_graph(const Shape& latents, int64_t channels) {
  Graph graph;
  const Builder net = Builder(graph) / "layers";
  Value x =
      net.activate((net / "0").conv(net.input({"latents"}, latents), channels), Activation::Relu);
  // The activation and each upsampling have a number too.
  size_t number = 2;
  for (int level = 0; level < 3; ++level, number += 2) {
    for (int block = 0; block < 3; ++block) x = tiny_block(net / number++, x);
    const Builder conv = net / (number + 1);
    x = conv.emit(
        op::Conv{conv.weight("weight", {channels, channels, 3, 3}), std::nullopt, 3, 1, 1},
        {net.upsample(x, 2 * x.shape.height, 2 * x.shape.width)});
  }
  net.output("pixels", (net / (number + 1)).conv(tiny_block(net / number, x), 3));
  return graph;
}

}  // namespace overpaint
