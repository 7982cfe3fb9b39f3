#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "settings/declarations/declaration.h"

namespace overpaint::declarations {
namespace {

/// FILE, FILE:WEIGHT or, as in A1111's tags, FILE:te=TEXT_WEIGHT:unet=WEIGHT.
std::string compact_lora(const Json& fields) {
  std::string file = bare_text(fields.at("file"));
  if (fields.size() == 1) return file;
  if (without_weight(file) != file)
    throw InputError("The LoRA ", file, " has a weight after its colon, so it takes no fields.");
  const std::string weight = bare_text(fields.value("weight", Json("1")));
  const std::string text_weight = bare_text(fields.value("text-weight", Json(weight)));
  if (parse_number(weight) == parse_number(text_weight)) return str(file, ":", weight);
  return str(file, ":te=", text_weight, ":unet=", weight);
}

}  // namespace

std::vector<Setting> model_settings() {
  // clang-format off
  const std::vector<Declaration> table{
    {"model", {"Model"}, MEMBER(model), path_or_name(),
        "A checkpoint, a diffusers folder, a Hugging Face name, or starter for the built-in "
        "demonstration"},
    {"family", {"Family", ModelParts, 9}, MEMBER(family),
        choices({"sd1", "sd2", "sdxl", "sdxl_refiner"}),
        "Overrides the family that is detected"},
    {"prediction", {"Prediction", ModelParts, 10}, MEMBER(prediction),
        choices({"epsilon", "v", "v_zero_snr"}),
        "Overrides the prediction type that is detected"},
    {"variant", {"Variant", ModelParts, 11}, MEMBER(variant), choices({"distilled", "base"}),
        "Whether a transformer is distilled for a few steps, if its file's name does not say"},
    {"text-encoder", {"Text encoder", ModelParts, 4}, MEMBER(text_encoder), path_or_name(),
        "A transformer's text encoder: a file, a folder or a Hugging Face name"},
    {"vae", {"VAE", ModelParts, 3}, MEMBER(vae), path_or_name(),
        "A VAE to use in place of the model's: a file, a folder or a Hugging Face name"},
    {"overlay", {"Overlays", ModelParts, 12}, MEMBER(overlays), path_or_name(),
        "COMPONENT=FILE lays a file's weights over unet, transformer, vae, text_encoder or "
        "text_encoder_2"},
    {"overlay-ignore", {"Overlay ignores", ModelParts, 13}, MEMBER(overlay_ignore), length(1, 256),
        "Tensors that overlays leave alone, such as conv_in.*"},
  };
  // clang-format on
  return with_scope(Scope::Model, table);
}

std::vector<Setting> addition_settings() {
  const std::vector<Setting> lora_fields{
      field<std::string>("file", path_or_name(), "The LoRA's file, or its name in the library"),
      field<double>("weight", range(-100, 100), "How strongly the LoRA acts; 1 if unset"),
      field<double>("text-weight", range(-100, 100),
                    "Its weight in the text encoders, if that differs"),
  };
  // clang-format off
  const std::vector<Declaration> table{
    {"lora", {"LoRA files", ModelParts, 1}, MEMBER(loras), records(lora_fields, compact_lora),
        "A LoRA as FILE or FILE:WEIGHT"},
    {"embedding", {"Textual inversions", ModelParts, 2}, MEMBER(embeddings), path_or_name(),
        "A textual inversion, which a prompt refers to by its file name"},
    {"refiner", {"Refiner", ModelParts, 5}, MEMBER(refiner), path_or_name(),
        "A second model that takes the last steps, such as the SDXL refiner"},
    {"interposer", {"Interposer", ModelParts, 7}, MEMBER(interposer), path_or_name(),
        "An adapter that hands the latents to a refiner of another family"},
    {"upscaler", {"Upscaler", ModelParts, 8}, MEMBER(upscaler), path_or_name(),
        "What enlarges a picture that is smaller than the size: an upscaler such as Real-ESRGAN, a "
        "latent adapter, or lanczos"},
    {"hires-upscaler", {"Upscaler", SecondPass, 3}, MEMBER(hires_upscaler), path_or_name(),
        "The same for a second pass, or latent (the default), latent-bicubic or latent-nearest"},
  };
  // clang-format on
  return with_scope(Scope::Addition, table);
}

}  // namespace overpaint::declarations
