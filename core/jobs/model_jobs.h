// Jobs about the current model and its place in memory.
#pragma once

#include "base/files.h"
#include "jobs/workshop.h"

namespace overpaint {

/// Takes the model up, and gives its family, prediction type, defaults, networks and remarks.
Json describe_model(Workshop& workshop, Request request, Observer& observer);

/// Like `describe_model` for a model, and a library's entry for a LoRA, an embedding or a VAE.
Json inspect(Workshop& workshop, const Request& request, Observer& observer);

/// `action` is load, unload, pin or unpin. Without a component, all are meant, though unloading
/// all spares the pinned.
void manage_memory(Workshop& workshop, Request request, const std::string& action,
                   const std::string& component, Observer& observer);

/// Saves the model with its VAE, overlays and LoRAs as a diffusers folder.
void export_pipeline(Workshop& workshop, Request request, const fs::path& folder,
                     Observer& observer);

/// The workshop's status with the host's memory and the card's, which is null without one.
Json memory_status(const Workshop& workshop);

}  // namespace overpaint
