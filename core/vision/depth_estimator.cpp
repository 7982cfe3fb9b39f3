#include "vision/depth_estimator.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/upsample_bicubic2d.h>

#include <cmath>

#include "graph/graph_json.h"
#include "media/resampling.h"
#include "models/folder_files.h"
#include "nets/blocks.h"
#include "nets/depth_anything.h"
#include "runtime/recovery.h"
#include "vision/pixels.h"
#include "vision/transposed_convolution.h"

namespace overpaint {
namespace {

constexpr int kDepthPatch = DepthAnythingConfig::kPatchSide;
constexpr const char* kDinoPatches = "backbone.embeddings.patch_embeddings.projection.";

/// The tensors do not show the heads or the tapped layers, so without a config they are V2's.
DepthAnythingConfig infer_depth_config(const WeightSource& weights, const Config& config) {
  config["depth_estimation_type"].expect("relative");
  const int layers = weights.count_blocks("backbone.encoder.layer.", kMaxLayers);
  const int width = weights.size("backbone.layernorm.weight", 0);
  const Config backbone = config["backbone_config"];
  DepthAnythingConfig depth{
      .width = width,
      .hidden_width = weights.size("backbone.encoder.layer.0.mlp.fc1.weight", 0),
      .heads = backbone["num_attention_heads"].integer(std::max(1, width / 64)),
      .taps = {layers == 24 ? 5 : layers / 4, layers / 2, 3 * layers / 4, layers},
      .fusion_width = weights.size("neck.convs.0.weight", 0),
      .head_width = weights.size("head.conv2.weight", 0)};
  for (size_t index = 0; index < depth.taps.size(); ++index) {
    depth.taps[index] = backbone["out_indices"].spread(depth.taps.size())[index].integer(
        depth.taps[index], 1, layers);
    depth.neck_widths[index] = weights.size(str("neck.convs.", index, ".weight"), 1);
  }
  return depth;
}

NetworkSpec open_depth_anything(const std::string& name, Observer& observer) {
  auto [weights, config] = open_transformers_model(name, FileKind::DepthEstimator, observer);
  const DepthAnythingConfig layout = infer_depth_config(weights, config);
  const std::string patches = str(kDinoPatches, "weight");
  weights.require({{patches, {layout.width, 3, kDepthPatch, kDepthPatch}}});
  weights.tensors.at(patches).shape = {layout.width, int64_t{3} * kDepthPatch * kDepthPatch};
  transposed_to_linear(weights, "neck.reassemble_stage.layers.0.resize.", 4);
  transposed_to_linear(weights, "neck.reassemble_stage.layers.1.resize.", 2);

  const auto build = [layout](const GraphShape& shape) {
    return depth_anything_graph(layout, shape.size.height / kDepthPatch,
                                shape.size.width / kDepthPatch);
  };
  const GraphShape small{{4 * kDepthPatch, 4 * kDepthPatch}};
  const Graph graph = build(small);
  weights.require(graph.weights());
  return {"depth",
          "depth estimator",
          NetworkRole::VisionEncoder,
          std::move(weights),
          fingerprint(graph),
          small,
          build};
}

}  // namespace

DepthEstimator::DepthEstimator(const std::string& name, const Targets& targets, Runtime& runtime,
                               Observer& observer, const std::string& component)
    : network_(open_depth_anything(name, observer), component, "Depth Anything", targets, runtime) {
}

GraphShape DepthEstimator::shape_for(Size size) {
  // As in transformers, the side that is nearest to the trained one is brought to it.
  constexpr double kTrainedSide = 518;
  constexpr double kMostPatches = 200;
  const double across = kTrainedSide / size.width;
  const double down = kTrainedSide / size.height;
  const double scale = std::abs(1 - across) < std::abs(1 - down) ? across : down;
  const auto scaled = [&](int side) {
    return kDepthPatch * static_cast<int>(std::clamp(std::nearbyint(scale * side / kDepthPatch), 1.,
                                                     kMostPatches));
  };
  return {{scaled(size.width), scaled(size.height)}};
}

Picture DepthEstimator::estimate(const Picture& picture, const JobContext& job) const {
  const GraphShape shape = shape_for(picture.size);

  const Tensors inputs{
      {"patches", to_patches(resize_bicubic(picture, shape.size), kDepthPatch, kImageNetMean,
                             kImageNetDeviation)},
      {"positions", positions(shape.size.height / kDepthPatch, shape.size.width / kDepthPatch)}};
  const at::Tensor small = run_once(network_, shape, inputs, job).at("depth");
  const at::Tensor depth = at::upsample_bicubic2d(small.permute({0, 3, 1, 2}),
                                                  {picture.size.height, picture.size.width}, false);
  const at::Tensor share =
      depth.sub(depth.min()).div(depth.max().sub(depth.min()).clamp_min(1e-12));
  return to_picture(share.mul(2).sub(1).permute({0, 2, 3, 1}).expand({-1, -1, -1, 3}));
}

/// The class token, and the trained grid's positions stretched to this one. The patches' bias is
/// added here, since the class token has none.
at::Tensor DepthEstimator::positions(int64_t rows, int64_t columns) const {
  const WeightSource& weights = network_.spec().weights;
  const std::string table = "backbone.embeddings.position_embeddings";
  const int64_t width = weights.size(table, 2);
  const int64_t side = std::lround(std::sqrt(weights.size(table, 1) - 1));
  const at::Tensor trained = weights.read({table, {side * side + 1, width}});
  const at::Tensor grid = at::upsample_bicubic2d(
      trained.slice(0, 1).t().reshape({1, width, side, side}), {rows, columns}, false);
  return at::cat(
             {trained.slice(0, 0, 1).add(weights.read({"backbone.embeddings.cls_token", {width}})),
              grid.reshape({width, -1})
                  .t()
                  .add(weights.read({str(kDinoPatches, "bias"), {width}}))})
      .reshape({1, 1, -1, width});
}

}  // namespace overpaint
