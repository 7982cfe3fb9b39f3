#include "settings/declarations/declaration.h"

namespace overpaint::declarations {

std::vector<Setting> engine_settings() {
  const Allowed dtypes = choices({"fp32", "bf16", "fp16", "int16"});
  // clang-format off
  const std::vector<Declaration> table{
    {"count", {"Pictures", Basics, 7}, MEMBER(count), range(1, 10'000),
        "How many pictures to make, with consecutive seeds"},
    {"batch", {"Batch size", Performance, 1}, MEMBER(batch), range(1, 1024),
        "How many pictures or captions are worked on together"},
    {"device", {"Device", Hardware, 1}, MEMBER(device), choices({"cpu", "cuda", "cuda:N"}),
        "Where the networks run; cuda:N picks a card"},
    {"dtype", {"Precision", Hardware, 2}, MEMBER(dtype), dtypes,
        "The precision of weights and activations"},
    {"text-dtype", {"Text precision", Hardware, 3}, MEMBER(text_dtype), dtypes,
        "The text encoders' own precision"},
    {"vae-dtype", {"VAE precision", Hardware, 4}, MEMBER(vae_dtype), dtypes,
        "The VAE's own precision"},
    {"eager", {"No compiling", Performance, 10}, MEMBER(eager), any_value(),
        "Run op by op on plain LibTorch instead of compiled"},
    {"eager-unet", {"Uncompiled UNet", Performance, 11}, MEMBER(eager_unet), any_value(),
        "Run the UNet or the transformer op by op"},
    {"eager-vae", {"Uncompiled VAE", Performance, 12}, MEMBER(eager_vae), any_value(),
        "Run the VAE op by op"},
    {"threads", {"CPU threads", Hardware, 5}, MEMBER(threads), range(1, 1024),
        "How many CPU threads to use"},
    {"memory-limit", {"Memory limit", Hardware, 6}, MEMBER(memory_limit), range(1e6, 1e15),
        "The limit on weights and working memory on the device, such as 6GB"},
    {"idle-unload", {"Unload when idle", Hardware, 7, "s"}, MEMBER(idle_unload), range(1, 604'800),
        "Seconds after which an unused component is unloaded"},
    {"graphs", {"Saved graphs", Performance, 6}, MEMBER(graphs), existing_path(),
        "A folder of saved graphs to run"},
    {"graph-cache", {"Graphs to keep", Performance, 8}, MEMBER(graph_cache), range(1, 1000),
        "How many compiled graphs are kept for each network"},
    {"tuning", {"Tuning file", Performance, 7}, MEMBER(tuning), existing_path(),
        "A tuning file to follow in place of the device's own"},
    {"untuned", {"Ignore tuning", Performance, 9}, MEMBER(untuned), any_value(),
        "Run the default kernels, and ignore any tuning"},
    {"pin", {"Keep loaded", Performance, 4}, MEMBER(pins),
        choices({"text_encoder", "text_encoder_2", "unet", "transformer", "vision_encoder",
                 "vae_encoder", "vae_decoder", "refiner", "control", "ip_adapter", "image_encoder",
                 "upscaler", "hires_upscaler", "preview_decoder"}),
        "A component that stays in memory once it is loaded"},
    {"preview-decoder", {"Preview decoder", Performance, 5}, MEMBER(preview_decoder),
        path_or_name(),
        "The TAESD that makes sharp previews, or none; an installed one that fits if unset"},
  };
  // clang-format on
  return with_scope(Scope::Engine, table);
}

}  // namespace overpaint::declarations
