#include "vision/image_encoder.h"

#include <ATen/ops/zeros.h>

#include <cmath>

#include "graph/graph_json.h"
#include "media/resampling.h"
#include "models/folder_files.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "models/missing_files.h"
#include "nets/blocks.h"
#include "nets/clip.h"
#include "runtime/recovery.h"
#include "vision/pixels.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

constexpr const char* kClipPatches = "embeddings.patch_embedding.weight";
constexpr const char* kClipPositions = "embeddings.position_embedding.weight";

int64_t rounded_root(int64_t number) { return std::lround(std::sqrt(number)); }

/// The folders in which the makers' repository and ComfyUI keep the encoders.
Texts encoders_near(const fs::path& adapter) {
  const fs::path folder = adapter.parent_path();
  Texts files;
  for (const fs::path& each :
       {folder / "image_encoder", folder.parent_path() / "models/image_encoder",
        folder.parent_path() / "clip_vision"}) {
    std::error_code missing;
    for (const fs::path& path : fs::directory_iterator(each, missing)) {
      if (has_weights_extension(path) && identify(path).kind == FileKind::ImageEncoder)
        files.push_back(path);
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

NetworkSpec ImageEncoder::open(const std::string& name, Observer& observer) {
  auto [file, whole_config] = open_transformers_model(name, FileKind::ImageEncoder, observer);
  const Config config =
      whole_config["vision_config"].is_set() ? whole_config["vision_config"] : whole_config;
  WeightSource weights = file.take("vision_model.");
  weights.tensors["visual_projection.weight"] = file.tensors.at("visual_projection.weight");

  // Without a config, the heads and the activation are those of OpenAI's ViT-L or of LAION's larger
  // models.
  const int width = weights.size(kClipPatches, 0);
  const bool is_quick =
      config["hidden_act"].text(width <= 1024 ? "quick_gelu" : "gelu") == "quick_gelu";
  if (!is_quick) config["hidden_act"].expect("gelu");
  const ClipConfig layout{
      .positions = weights.size(kClipPositions, 0),
      .width = width,
      .hidden_width = weights.size("encoder.layers.0.mlp.fc1.weight", 0),
      .layers = weights.count_blocks("encoder.layers.", kMaxLayers),
      .heads = config["num_attention_heads"].integer(std::clamp(width / 64, 1, 16)),
      .activation = is_quick ? Activation::QuickGelu : Activation::Gelu,
      .epsilon = config["layer_norm_eps"].number(1e-5),
      .projection_width = weights.size("visual_projection.weight", 0)};
  const int64_t side = weights.size(kClipPatches, 2);
  const int64_t grid = std::max<int64_t>(1, rounded_root(layout.positions - 1));
  weights.require({{kClipPatches, {width, 3, side, side}},
                   {kClipPositions, {grid * grid + 1, width}},
                   {"embeddings.class_embedding", {width}}});
  weights.tensors.at(kClipPatches).shape = {width, 3 * side * side};

  const auto build = [layout, side](const GraphShape&) {
    return clip_vision_graph(layout, 3 * side * side);
  };
  const Graph graph = build({});
  weights.require(graph.weights());
  return {"image_encoder",
          "image encoder",
          NetworkRole::VisionEncoder,
          std::move(weights),
          fingerprint(graph),
          {},
          build};
}

bool ImageEncoder::fits(const WeightSource& encoder, const IpAdapter& adapter) {
  return encoder.size("visual_projection.weight", adapter.takes_states ? 1 : 0) ==
         adapter.encoding_width;
}

std::string ImageEncoder::find_for(const IpAdapter& adapter, Observer& observer) {
  const WeightSource& weights = adapter.network.weights;
  for (const std::string& file : encoders_near(weights.files.begin()->first)) {
    if (fits(open_weights_file(file), adapter)) return file;
  }
  for (const reply::LibraryEntry& entry : scan_library(observer).files) {
    if (entry.kind != name_of(FileKind::ImageEncoder)) continue;
    if (fits(open_weights_file(locate(entry.source, FileKind::ImageEncoder, observer).file),
             adapter))
      return entry.source;
  }
  // ViT-H's embedding is 1024 wide and its states 1280, and bigG's are 1280 and 1664.
  const bool needs_big_g = adapter.encoding_width == (adapter.takes_states ? 1664 : 1280);
  const reply::Download download =
      needs_big_g ? reply::Download{"h94/IP-Adapter/sdxl_models/image_encoder/model.safetensors",
                                    "the CLIP ViT-bigG image encoder", 3'690'000'000}
                  : reply::Download{"h94/IP-Adapter/models/image_encoder/model.safetensors",
                                    "the CLIP ViT-H image encoder", 2'530'000'000};
  if (is_downloaded(download.name)) return download.name;
  throw MissingFiles(
      str("The IP-Adapter ", weights.origin, " needs ", download.title,
          ", which no model folder has. Add encoder=", download.name, " to download it."),
      {download});
}

int ImageEncoder::tokens_for(const IpAdapter& adapter) const {
  return adapter.takes_states ? network_.spec().weights.size(kClipPositions, 0) : 1;
}

at::Tensor ImageEncoder::encode(const Picture* picture, const IpAdapter& adapter,
                                const JobContext& job) const {
  if (!picture && !adapter.takes_states) return at::zeros({1, 1, 1, adapter.encoding_width});
  const WeightSource& weights = network_.spec().weights;
  const int64_t tokens = weights.size(kClipPositions, 0);
  const int64_t width = weights.size(kClipPositions, 1);
  const at::Tensor positions = weights.read({kClipPositions, {tokens, width}});
  positions[0].add_(weights.read({"embeddings.class_embedding", {width}}));

  at::Tensor patches = at::zeros({1, 1, tokens, weights.size(kClipPatches, 1)});
  if (picture) {
    constexpr int kLongestRatio = 16;
    const int64_t patch_side = rounded_root(patches.size(3) / 3);
    const auto side = static_cast<int>(patch_side * rounded_root(tokens - 1));
    const int shorter = std::min(picture->size.width, picture->size.height);
    // Only the centre is kept, so a long strip need not be scaled whole.
    const Size kept{std::min(picture->size.width, kLongestRatio * shorter),
                    std::min(picture->size.height, kLongestRatio * shorter)};
    const Picture scaled = resize_bicubic(
        crop_centre(*picture, kept), {kept.width * side / shorter, kept.height * side / shorter});
    patches =
        to_patches(crop_centre(scaled, {side, side}), patch_side,
                   {0.48145466F, 0.4578275F, 0.40821073F}, {0.26862954F, 0.26130258F, 0.27577711F});
  }
  const Tensors inputs{{"patches", patches}, {"positions", positions.view({1, 1, tokens, width})}};
  return run_once(network_, {}, inputs, job).at(adapter.takes_states ? "states" : "embedding");
}

}  // namespace overpaint
