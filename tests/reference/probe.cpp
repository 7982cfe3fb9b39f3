// Shows the oracle's tests what the engine has inside: it answers each line of JSON with another.
#include <QCoreApplication>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "models/diffusers_folder.h"
#include "pipelines/painter.h"
#include "settings/settings.h"
#include "weights/safetensors.h"

namespace overpaint {
namespace {

Json shapes(const std::vector<Weight>& weights) {
  Json object;
  for (const Weight& weight : weights) object[weight.name] = weight.shape;
  return object;
}

Json list_weights(const Config& call) {
  FolderFiles files(call["folder"].text(""));
  const Architecture architecture = call["folder"].is_set()
                                        ? read_architecture(files)
                                        : published_architecture(call["architecture"].text());
  Json text = Json::array();
  for (size_t index = 0; index < architecture.text_encoders.size(); ++index) {
    text.push_back(shapes(architecture.text_weights(index)));
  }
  Json heads = Json::array();
  for (const Node& node : unet_graph(architecture.unet, architecture.unet_shape(1, 8, 8)).nodes) {
    if (const auto* attention = node.as<op::Attention>())
      heads.push_back({node.block, attention->heads});
  }
  return {{"family", name_of(architecture.family)},
          {"text", text},
          {"unet", shapes(architecture.unet_weights())},
          {"heads", heads},
          {"vae", shapes(architecture.vae_weights())}};
}

class Probe {
 public:
  Json answer(const Config& call) {
    const std::string action = call["action"].text();
    if (action == "weights") return list_weights(call);
    Request request = settings_from_config(call["settings"]);
    if (name_ != request.model)
      model_ = std::make_shared<Model>(open_model(request.model.value(), observer_));
    name_ = request.model;
    if (action == "tokenize") return tokenize(call);

    const Target target = choose_target(request, observer_);
    if (action == "network") {
      LoadedModel loaded(model_, target);
      save_safetensors(call["output"].text(), run_network(loaded, call));
      return {};
    }
    if (call["image"].is_set()) request.image = read_picture_file(call["image"].text());
    const Painting painting = Painter(model_, target).paint(request, {observer_, stages_});
    save_safetensors(call["output"].text(), {{"latents", painting.latents}});
    return settings_to_json(painting.request);
  }

 private:
  Json tokenize(const Config& call) const {
    const Tokenizer& tokenizer = model_->tokenizers.at(call["encoder"].integer(0, 0));
    Json windows = Json::array();
    for (const Config& text : call["texts"].items()) {
      windows.push_back(tokenizer.window(text.text(), call["length"].integer()).ids);
    }
    return windows;
  }

  Tensors run_network(LoadedModel& loaded, const Config& call) {
    Tensors inputs;
    for (const auto& [name, stored] : open_safetensors(call["input"].text()).tensors) {
      inputs[name] = stored.read();
    }
    const std::string network = call["network"].text();
    const Work work{observer_, stages_};
    if (network == "text") {
      return loaded.text_encoder(call["encoder"].integer(0, 0), call["clip_skip"].integer(1), work)
          .run(inputs, {});
    }
    const at::Tensor& x = inputs.at(network == "encoder" ? "pixels" : "latents");
    const int reduction = network == "encoder" ? loaded.architecture().vae.reduction() : 1;
    const Size size{static_cast<int>(x.size(2)) / reduction,
                    static_cast<int>(x.size(1)) / reduction};
    if (network == "unet") return loaded.unet(x.size(0), size, work).run(inputs, {});
    return (network == "encoder" ? loaded.vae_encoder(size, work) : loaded.vae_decoder(size, work))
        .run(inputs, {});
  }

  Observer observer_;
  Stages stages_;
  std::optional<std::string> name_;
  std::shared_ptr<const Model> model_;
};

}  // namespace
}  // namespace overpaint

int main(int argc, char** argv) {
  using namespace overpaint;
  const QCoreApplication application(argc, argv);
  cuda_obstacle();
  Probe probe;
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << json_text({{"result", probe.answer(Config::parse(line, "the call"))}});
    } catch (const std::exception& error) {
      std::cout << json_text({{"error", explain(error)}});
    }
    std::cout << '\n' << std::flush;
  }
}
