// Jobs about the current model and its place in memory.
#pragma once

#include "jobs/engine_state.h"

namespace overpaint {

/// Opens the request's model, which becomes the current one.
reply::Description describe_model(EngineState& engine, Request request, Observer& observer);

/// `action` is load, unload, pin or unpin. An empty `component` means every component, except that
/// unloading then skips the pinned ones.
void manage_memory(EngineState& engine, Request request, const std::string& action,
                   const std::string& component, Observer& observer);

/// The engine's status, with the use of the host's memory and the GPU's.
reply::Status memory_status(const EngineState& engine);

/// Where img2img would start with the request's size, steps and strength. It needs no picture.
reply::FirstStep describe_first_step(EngineState& engine, Request request, Size picture,
                                     Observer& observer);

}  // namespace overpaint
