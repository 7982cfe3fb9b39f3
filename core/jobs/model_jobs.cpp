#include "jobs/model_jobs.h"

#include <c10/core/InferenceMode.h>

#include "backend/nvml.h"
#include "base/errors.h"
#include "pipelines/pipeline.h"
#include "pipelines/resolve.h"
#include "settings/settings.h"
#include "weights/quantised.h"

namespace overpaint {

reply::Description describe_model(EngineState& engine, Request request, Observer& observer) {
  const Pipeline pipeline = engine.open_pipeline(request, observer);
  const Model& model = pipeline.base.model();
  const Capabilities& capabilities = model.capabilities;
  reply::Description described{.name = request.model.value(),
                               .family = model.family,
                               .family_basis = model.family_basis,
                               .prediction = model.noise_process().prediction_name(),
                               .prediction_basis = model.prediction_basis,
                               .inpainting = capabilities.takes_mask,
                               .has_vae = model.has_vae(),
                               .native_side = capabilities.native_side,
                               .context_width = capabilities.context_width,
                               .description = model.description,
                               .remarks = model.remarks,
                               .defaults = capabilities.defaults,
                               .size_step = capabilities.size_step};
  for (const auto& [name, weights] : model.weights) {
    reply::Description::Network& network = described.networks[name];
    network.tensors = std::ssize(weights.tensors);
    network.format = main_format(weights);
    network.bytes = stored_bytes(weights);
    for (const auto& [key, tensor] : weights.tensors) {
      network.parameters += tensor.elements();
      network.types.insert(tensor.type);
    }
  }
  if (capabilities.guidance_offset != 0) described.guidance_off = 1 - capabilities.guidance_offset;
  Texts& settings = described.settings.emplace();
  for (const Setting& setting : all_settings()) {
    if (setting.applies_to(request) && capabilities.applies(setting.name))
      settings.emplace_back(setting.name);
  }
  return described;
}

reply::FirstStep describe_first_step(EngineState& engine, Request request, Size picture,
                                     Observer& observer) {
  // The schedule depends on the picture only by its size.
  request.image = PictureFile();
  request.mask.reset();
  const std::shared_ptr<const Model> model = engine.peek_model(request, observer);
  const Schedule schedule = resolve(request, *model, picture, observer).resolved.schedule;
  return {schedule.steps.front().noise_level(), std::ssize(schedule.steps)};
}

void manage_memory(EngineState& engine, Request request, const std::string& action,
                   const std::string& component, Observer& observer) {
  const Pipeline pipeline = engine.open_pipeline(request, observer);
  Residency& residency = engine.runtime().residency;
  const c10::InferenceMode inference;
  Stages stages;
  for (const std::string& name : component.empty() ? residency.names() : Texts{component}) {
    Component& chosen = residency.component(name);
    if (action == "load") {
      if (chosen.is_resident()) continue;
      for (const ManagedNetwork& network : pipeline.networks()) {
        if (network.component() == name)
          network.bind(network.spec().loading_shape, {observer, stages}, Caching::Skip);
      }
      chosen.set_reason("You loaded it");
    } else if (action == "unload") {
      if (component.empty() && chosen.pinned) continue;
      chosen.pinned = false;
      residency.unload(name, "You unloaded it");
    } else if (action == "pin" || action == "unpin") {
      chosen.pinned = action == "pin";
    } else {
      throw InputError("The action must be load, unload, pin or unpin, not ", action, ".");
    }
  }
}

reply::Status memory_status(const EngineState& engine) {
  reply::Status status = engine.status();
  const MemorySpace host = host_memory_space();
  status.host_memory = resident_bytes();
  status.host = {.total = host.total, .free = host.available, .ours = status.host_memory};
  if (const auto card = read_card_memory()) {
    int64_t weights = 0;
    for (const reply::Status::Component& component : status.components) {
      if (component.state == "device") weights += component.bytes;
    }
    status.gpu = reply::Status::Memory{card->name, card->space.total, card->space.available,
                                       std::max(card->ours, weights)};
  }
  return status;
}

}  // namespace overpaint
