#include "families/stable_diffusion/controls/files.h"

#include "base/errors.h"
#include "families/stable_diffusion/architecture.h"

namespace overpaint::stable_diffusion {
namespace {

bool has_any_of(const WeightSource& file, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](const char* name) { return file.has(name); });
}

/// The inputs of the first matrix whose name has one of those endings; 0 if there is none.
int64_t inputs_of(const WeightSource& file, std::initializer_list<const char*> endings) {
  for (const auto& [name, tensor] : file.tensors) {
    const auto ends_it = [&own = name](const char* ending) { return own.ends_with(ending); };
    if (tensor.shape.size() == 2 && std::ranges::any_of(endings, ends_it)) return tensor.shape[1];
  }
  return 0;
}

Identity control_identity(FileKind kind, int64_t context_width) {
  return {kind, context_width > 0 ? variant_of_context(context_width) : "", context_width};
}

}  // namespace

std::optional<Identity> identify_control(const WeightSource& file) {
  // A merged checkpoint may carry a ControlNet along.
  if (file.has("model.diffusion_model.input_blocks.0.0.weight")) return std::nullopt;
  if (has_any_of(file, {"controlnet_cond_embedding.conv_in.weight", "input_hint_block.0.weight",
                        "control_model.input_hint_block.0.weight"})) {
    const int64_t width = inputs_of(file, {"attn2.to_k.weight", "attn2.to_k.down"});
    // SDXL's small ControlNets have no attention.
    const bool is_xl = width == 0 && file.has("add_embedding.linear_1.weight");
    return is_xl ? Identity{FileKind::ControlNet, name_of(Variant::Sdxl)}
                 : control_identity(FileKind::ControlNet, width);
  }
  if (file.has_prefix("image_proj.") && file.has_prefix("ip_adapter.")) {
    if (has_any_of(file, {"image_proj.proj.weight", "image_proj.latents"}))
      return control_identity(FileKind::IpAdapter, inputs_of(file, {".to_k_ip.weight"}));
    throw InputError("The file ", file.origin,
                     " is an IP-Adapter FaceID or Full, which Overpaint does not run.");
  }
  if (file.has("vision_model.pre_layrnorm.weight") && file.has("visual_projection.weight"))
    return Identity{FileKind::ImageEncoder,
                    str("CLIP of width ", file.size("visual_projection.weight", 1))};
  if (file.has("neck.fusion_stage.layers.0.projection.weight") &&
      file.has("backbone.embeddings.cls_token"))
    return Identity{FileKind::DepthEstimator, "Depth Anything"};
  if (file.has("mask_decoder.iou_token.weight") && file.has("vision_encoder.neck.conv1.weight"))
    return Identity{FileKind::Segmenter, "SAM"};
  return std::nullopt;
}

void require_fit(const Identity& identity, const std::string& origin, const Model& model) {
  const int64_t width = model.capabilities.context_width;
  if (identity.context_width > 0 ? identity.context_width == width
                                 : identity.family.empty() || identity.family == model.family)
    return;
  throw InputError("The ", identity.kind == FileKind::ControlNet ? "ControlNet " : "IP-Adapter ",
                   origin, " is for ", identity.family, ", and the model is ", model.family,
                   " with ", width, " text channels.");
}

std::vector<reply::Catalogue::Control> known_controls() {
  constexpr int64_t kStarterWidth = 32;
  constexpr int64_t kSd1Width = 768;
  constexpr int64_t kSdxlWidth = 2048;
  const std::string control = name_of(FileKind::ControlNet);
  const std::string adapter = name_of(FileKind::IpAdapter);
  std::vector<reply::Catalogue::Control> all;
  for (const auto& [name, title] : {std::pair("v11p_sd15_canny", "Canny"),
                                    {"v11p_sd15_lineart", "line art"},
                                    {"v11p_sd15_scribble", "scribble"},
                                    {"v11f1p_sd15_depth", "depth"},
                                    {"v11p_sd15_openpose", "pose"}}) {
    all.push_back({str("lllyasviel/control_", name, "/diffusion_pytorch_model.fp16.safetensors"),
                   str("ControlNet 1.1 ", title, " for SD 1.5"), "OpenRAIL", 723'000'000, control,
                   kSd1Width});
  }
  all.insert(
      all.end(),
      {{"comfyanonymous/ControlNet-v1-1_fp16_safetensors/control_v11f1e_sd15_tile_fp16.safetensors",
        "ControlNet 1.1 tile for SD 1.5", "OpenRAIL", 723'000'000, control, kSd1Width},
       {"xinsir/controlnet-union-sdxl-1.0/diffusion_pytorch_model_promax.safetensors",
        "ControlNet Union ProMax for SDXL", "Apache 2.0", 2'510'000'000, control, kSdxlWidth},
       {"h94/IP-Adapter/models/ip-adapter-plus_sd15.safetensors", "IP-Adapter Plus for SD 1.5",
        "Apache 2.0", 98'000'000, adapter, kSd1Width},
       {"h94/IP-Adapter/sdxl_models/ip-adapter-plus_sdxl_vit-h.safetensors",
        "IP-Adapter Plus for SDXL", "Apache 2.0", 848'000'000, adapter, kSdxlWidth},
       {kStarterControl, "Edges for the built-in model", "MIT", 3'600'000, control,
        kStarterWidth}});
  return all;
}

}  // namespace overpaint::stable_diffusion
