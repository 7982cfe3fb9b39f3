// Jobs about the models that the user has or could download. They touch no model in memory, so they
// can run at the same time as any other job.
#pragma once

#include "protocol/observer.h"
#include "protocol/replies.h"

namespace overpaint {

/// The device, the default model and the published models that suit the device.
reply::Catalogue describe_catalogue();

/// Downloads a diffusers model or one file from the hub, and says what it is.
reply::Pull pull(const std::string& name, Observer& observer);

/// Like `pull`, but first moves the repository to its newest commit. If that version cannot be
/// fetched or read, the cached one stays in use.
reply::Pull pull_update(const std::string& name, Observer& observer);

/// A small PNG of the model's preview picture; empty if it has none that can be read.
std::string thumbnail(const std::string& model);

}  // namespace overpaint
