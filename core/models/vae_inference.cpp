#include "models/vae_inference.h"

#include "base/strings.h"

namespace overpaint {

VaeConfig infer_vae(const WeightSource& vae) {
  VaeConfig config;
  for (int level = 0; level < vae.count_blocks("encoder.down_blocks.", kMaxLevels); ++level) {
    config.widths.push_back(
        vae.size(str("encoder.down_blocks.", level, ".resnets.0.conv1.weight"), 0));
  }
  config.layers = vae.count_blocks("encoder.down_blocks.0.resnets.", kMaxLayers);
  config.latent_channels = vae.size("decoder.conv_in.weight", 1);
  config.middle_attention = vae.has_prefix("decoder.mid_block.attentions.");
  config.quant_conv = vae.has_prefix("quant_conv.");
  config.post_quant_conv = vae.has_prefix("post_quant_conv.");
  return config;
}

}  // namespace overpaint
