// Unconditional models in pixel space, such as google/ddpm-cifar10-32: one UNet, with no prompt and
// no VAE.
#include "models/family.h"

#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "families/ddpm/unet_2d.h"
#include "graph/graph_json.h"
#include "models/folder_files.h"
#include "models/overlays.h"
#include "models/weight_checks.h"
#include "settings/settings.h"

namespace overpaint::ddpm {
namespace {

constexpr const char* kName = "DDPM";

class Ddpm final : public Model {
 public:
  std::unique_ptr<Model> clone() const override { return std::make_unique<Ddpm>(*this); }
  const NoiseProcess& noise_process() const override { return diffusion; }

  std::vector<NetworkSpec> networks() const override {
    const GraphShape native{{unet.sample_size, unet.sample_size}};
    return {{.name = "unet",
             .title = "UNet",
             .role = NetworkRole::Denoiser,
             .weights = weights.at("unet"),
             .fingerprint = fingerprint(smallest_graph()),
             .loading_shape = native,
             .build = [config = unet](const GraphShape& shape) {
               return unet_2d_graph(config, shape.batch, shape.size.height, shape.size.width);
             }}};
  }

  Graph smallest_graph() const {
    return unet_2d_graph(unet, 1, unet.size_step(), unet.size_step());
  }

  UNet2DConfig unet;
  DiscreteDiffusion diffusion;
};

/// The first published models keep all of their files in the top folder.
std::string unet_folder(ModelFiles& files) {
  return files.find({"unet/config.json"}) ? "unet/" : "";
}

UNet2DConfig read_unet_config(ModelFiles& files) {
  return UNet2DConfig::read(Config::read(files.require({unet_folder(files) + "config.json"})));
}

/// diffusers renamed the layers of attention blocks in version 0.17.
WeightSource with_current_names(WeightSource source) {
  source.rename([](std::string name) {
    replace_first(name, ".query.", ".to_q.");
    replace_first(name, ".key.", ".to_k.");
    replace_first(name, ".value.", ".to_v.");
    replace_first(name, ".proj_attn.", ".to_out.0.");
    return name;
  });
  return source;
}

void read_diffusion(ModelFiles& files, Ddpm& model) {
  std::tie(model.diffusion, model.scheduler_notes) =
      read_scheduler(files.require({"scheduler/scheduler_config.json", "scheduler_config.json"}),
                     Config::read(files.require({"model_index.json"})), [](Json& options) {
                       // DDIM is the nearest sampler to DDPM's, and both clip by default.
                       if (options["_class_name"] == "DDPMScheduler")
                         options["_class_name"] = "DDIMScheduler";
                       if (options["_class_name"] == "DDIMScheduler")
                         options.emplace("clip_sample", true);
                     });
}

class DdpmFamily final : public Family {
 public:
  std::string title() const override { return kName; }

  bool owns_folder(const Config& model_index) const override {
    // A latent diffusion model has the same class of UNet, and also a VQ-VAE.
    return model_index["unet"].spread(2).back().text("") == "UNet2DModel" &&
           !model_index["vqvae"].is_set();
  }

  Identity identify_folder(ModelFiles& files) const override {
    read_unet_config(files);
    return {.kind = FileKind::Checkpoint, .family = kName};
  }

  std::unique_ptr<Model> open_folder(ModelFiles& files, const Request& request,
                                     Observer& observer) const override {
    auto model = std::make_unique<Ddpm>();
    model->family = kName;
    model->family_basis = "its configuration";
    model->prediction_basis = "its scheduler's configuration";
    model->unet = read_unet_config(files);
    model->capabilities = {.features = {Feature::Repainting},
                           .native_side = model->unet.sample_size,
                           .size_step = std::max(8, model->unet.size_step())};
    read_diffusion(files, *model);
    read_model_card(files, *model);
    Request usual;
    usual.sampler = name_of(model->diffusion.sampler);
    usual.steps = 50;
    usual.strength = 0.5;
    fill_unset(model->capabilities.defaults, usual);

    model->weights["unet"] = with_current_names(read_weights(files, unet_folder(files)));
    const auto extract = [](const std::string&, const WeightSource& file) {
      return with_current_names(file);
    };
    apply_overlays(*model, request, extract, observer);
    check_weights(model->weights["unet"], model->smallest_graph().weights(), model->remarks);
    return model;
  }
};

}  // namespace

const Family& family() {
  static const DdpmFamily instance;
  return instance;
}

}  // namespace overpaint::ddpm
