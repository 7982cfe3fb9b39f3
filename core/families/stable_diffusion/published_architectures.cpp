#include "families/stable_diffusion/architecture.h"

namespace overpaint::stable_diffusion {
namespace {

/// Every published UNet has two resnets going down and three going up at each level.
UNetConfig mirrored_unet(const std::vector<int>& widths, const std::vector<int>& heads,
                         const std::vector<int>& depths, int middle_depth) {
  UNetConfig unet;
  for (size_t level = 0; level < widths.size(); ++level) {
    unet.down.push_back({widths[level], heads[level], std::vector(2, depths[level])});
    unet.up.insert(unet.up.begin(), {widths[level], heads[level], std::vector(3, depths[level])});
  }
  unet.middle = {widths.back(), heads.back(), {middle_depth, 0}};
  unet.timestep.width = widths.front();
  unet.time_width = 4 * widths.front();
  return unet;
}

ClipConfig open_clip(int width, int layers, int projection_width) {
  return {.width = width,
          .hidden_width = 4 * width,
          .layers = layers,
          .heads = width / 64,
          .activation = Activation::Gelu,
          .projection_width = projection_width};
}

}  // namespace

std::optional<Architecture> published_architecture(const std::string& name) {
  Architecture model;
  model.vae.widths = {128, 256, 512, 512};
  if (name == "sd15") {
    model.text_encoders = {ClipConfig{}};
    model.unet = mirrored_unet({320, 640, 1280, 1280}, {8, 8, 8, 8}, {1, 1, 1, 0}, 1);
  } else if (name == "sd21") {
    model.variant = Variant::Sd2;
    model.text_encoders = {open_clip(1024, 23, 512)};
    model.unet = mirrored_unet({320, 640, 1280, 1280}, {5, 10, 20, 20}, {1, 1, 1, 0}, 1);
    model.unet.sample_size = 96;
    model.unet.context_width = 1024;
    model.unet.linear_projection = true;
  } else if (name == "sdxl") {
    model.variant = Variant::Sdxl;
    model.text_encoders = {ClipConfig{}, open_clip(1280, 32, 1280)};
    model.unet = mirrored_unet({320, 640, 1280}, {5, 10, 20}, {0, 2, 10}, 10);
    model.unet.sample_size = 128;
    model.unet.context_width = 2048;
    model.unet.linear_projection = true;
    model.unet.size_width = 256;
    model.unet.added_width = 2816;
    model.vae.scaling_factor = 0.13025;
  } else {
    return std::nullopt;
  }
  return model;
}

}  // namespace overpaint::stable_diffusion
