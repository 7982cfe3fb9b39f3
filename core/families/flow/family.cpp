// Recognises the files that belong to no single family of flow models: the text encoders and VAEs
// that several share, and the models that Overpaint does not run, so as to refuse them by name.
#include "models/family.h"

#include "base/errors.h"
#include "base/strings.h"
#include "families/flow/autoencoder.h"
#include "families/flow/file_parts.h"
#include "families/flow/text_encoder.h"
#include "weights/dialects.h"

namespace overpaint::flow {
namespace {

struct Sign {
  const char* fragment;
  const char* model;
};

/// Fragments of tensors' names, in checkpoints and in LoRAs. The first that a file has decides.
constexpr std::array kTensorSigns =
    std::to_array<Sign>({{"early_stream_modulations", "FLUX 3"},
                         {"distilled_guidance_layer", "Chroma"},
                         {"single_blocks_47_", "FLUX.2 dev"},
                         {"single_transformer_blocks_47_", "FLUX.2 dev"},
                         {"joint_blocks_", "SD3"},
                         {"pos_embed_proj_", "SD3"},
                         {"double_blocks_0_img_mod_", "FLUX.1"},
                         {"double_blocks_18_", "FLUX.1"},
                         {"single_blocks_37_", "FLUX.1"},
                         {"single_transformer_blocks_37_", "FLUX.1"},
                         {"single_transformer_blocks_0_proj_mlp", "FLUX.1"},
                         {"txt_norm_weight", "the first Qwen-Image"},
                         {"transformer_blocks_59_", "the first Qwen-Image"},
                         {"_layer_0_SelfAttention_", "T5"},
                         {"enc_blk_0_attn_rel_b", "T5"},
                         {"visual_blocks_0_mlp_gate_proj", "Qwen2.5-VL"}});

/// The starts of the names of diffusers' pipelines. The first that fits decides, and null lets a
/// model pass.
constexpr std::array kPipelineSigns = std::to_array<Sign>({{"Flux2Klein", nullptr},
                                                           {"QwenImage21", nullptr},
                                                           {"Flux3", "FLUX 3"},
                                                           {"Flux2", "FLUX.2 dev"},
                                                           {"Flux", "FLUX.1"},
                                                           {"Chroma", "Chroma"},
                                                           {"StableDiffusion3", "SD3"},
                                                           {"QwenImage", "the first Qwen-Image"}});

const char* unsupported_model(const Config& model_index) {
  const std::string pipeline = model_index["_class_name"].text("");
  for (const auto& [start, model] : kPipelineSigns) {
    if (pipeline.starts_with(start)) return model;
  }
  return nullptr;
}

[[noreturn]] void refuse_folder(ModelFiles& files) {
  const Config index = Config::read(files.require({"model_index.json"}));
  index["_class_name"].reject(
      str("that is ", unsupported_model(index), ", which Overpaint does not run"));
}

class SharedFiles final : public Family {
 public:
  std::string title() const override { return ""; }
  bool owns_folder(const Config& model_index) const override {
    return unsupported_model(model_index) != nullptr;
  }
  Identity identify_folder(ModelFiles& files) const override { refuse_folder(files); }
  std::unique_ptr<Model> open_folder(ModelFiles& files, const Request&, Observer&) const override {
    refuse_folder(files);
  }

  std::optional<Identity> identify_file(const WeightSource& file) const override {
    const std::string names = all_names(file);
    if (has_unet(names)) return std::nullopt;
    for (const auto& [fragment, model] : kTensorSigns) {
      if (contains(names, fragment))
        throw InputError("The file ", file.origin, " is for ", model,
                         ", which Overpaint does not run.");
    }
    if (file.has(kMmprojMarker))
      throw InputError(
          "The file ", file.origin,
          " is a vision tower, which is used with the text encoder that is in its folder.");
    if (!file.has_prefix("decoder.") && !file.has("token_embd.weight") &&
        !contains(names, "embed_tokens_weight"))
      return std::nullopt;
    const FileParts parts = FileParts::split(file);
    if (!parts.transformer.tensors.empty()) return std::nullopt;
    if (std::string label = autoencoder_label(parts.vae); !label.empty())
      return Identity{FileKind::Vae, label};
    if (std::string label = text_encoder_label(parts.text_encoder); !label.empty())
      return Identity{FileKind::TextEncoder, label};
    return std::nullopt;
  }
};

}  // namespace

const Family& family() {
  static const SharedFiles instance;
  return instance;
}

}  // namespace overpaint::flow
