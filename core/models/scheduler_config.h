// Reads the scheduler_config.json of a diffusers folder.
#pragma once

#include <functional>
#include <map>

#include "sampling/discrete_diffusion.h"

namespace overpaint {

/// What our samplers do not follow in a model's scheduler, for notices.
struct SchedulerNotes {
  /// The scheduler's class if no sampler implements it, and the sampler used instead.
  std::string missing_class = {};
  Sampler substitute = Sampler::Euler;
  /// The options that each sampler ignores.
  std::map<Sampler, Texts> ignored_options = {};
};

/// `model_index` is the folder's model_index.json. `adjust` changes the options before they are
/// read, as some of diffusers' pipelines do.
std::pair<DiscreteDiffusion, SchedulerNotes> read_scheduler(
    const fs::path& path, const Config& model_index, const std::function<void(Json&)>& adjust);

}  // namespace overpaint
