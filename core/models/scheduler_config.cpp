#include "models/scheduler_config.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/strings.h"

namespace overpaint {
namespace {

/// An option of diffusers' schedulers that our samplers have only one behaviour for.
struct FixedOption {
  const char* key;
  /// The values that select that behaviour.
  Texts supported;
  /// The samplers whose schedulers read the option.
  Texts samplers;
};

const std::vector<FixedOption>& fixed_options() {
  const Texts dpm{"dpmpp_2m", "dpmpp_2m_sde"};
  const Texts multistep{"dpmpp_2m", "dpmpp_2m_sde", "unipc"};
  static const std::vector<FixedOption> options = {
      {"algorithm_type", {"dpmsolver++", "sde-dpmsolver++", "deis"}, dpm},
      {"clip_sample", {"false"}, {"lcm", "heun"}},
      {"disable_corrector", {"[]"}, {"unipc"}},
      {"euler_at_final", {"false"}, dpm},
      {"final_sigmas_type", {"zero"}, {"dpmpp_2m", "dpmpp_2m_sde", "unipc", "euler"}},
      {"interpolation_type", {"linear"}, {"euler"}},
      {"lambda_min_clipped", {}, dpm},
      {"lower_order_final", {"true"}, multistep},
      {"predict_x0", {"true"}, {"unipc"}},
      {"sigma_max", {}, {"euler"}},
      {"sigma_min", {}, {"euler"}},
      {"solver_order", {"2"}, multistep},
      {"solver_type", {"midpoint", "logrho", "bh1", "bh2"}, dpm},
      {"solver_type", {"midpoint", "logrho", "heun", "bh2"}, {"unipc"}},
      {"thresholding", {"false"}, {"dpmpp_2m", "dpmpp_2m_sde", "unipc", "ddim", "lcm"}},
      {"timestep_scaling", {"10", "10.0"}, {"lcm"}},
      {"timestep_type", {"discrete"}, {"euler"}},
      {"use_beta_sigmas", {"false"}, {"dpmpp_2m", "dpmpp_2m_sde", "unipc", "euler", "heun"}},
      {"use_flow_sigmas", {"false"}, multistep},
      {"use_lu_lambdas", {"false"}, dpm}};
  return options;
}

}  // namespace

std::pair<DiscreteDiffusion, SchedulerNotes> read_scheduler(
    const fs::path& path, const Config& model_index, const std::function<void(Json&)>& adjust) {
  const Config stored = Config::read(path);
  // diffusers makes the class that the index names, whichever one the scheduler's own file names.
  const std::string name =
      model_index["scheduler"].spread(2).back().text(stored["_class_name"].text(""));
  Json options = parse_json(stored.spelling(), str(path));
  // TCD is a consistency model's scheduler, so LCM's is the nearest to it.
  options["_class_name"] = name == "TCDScheduler" ? "LCMScheduler" : name;
  adjust(options);
  const Config config = Config::parse(json_text(options), str(path));
  const DiscreteDiffusion diffusion = DiscreteDiffusion::read(config);

  SchedulerNotes notes{.substitute = diffusion.sampler};
  if (diffusion.config().at("_class_name") != name) notes.missing_class = name;
  for (const auto& [key, supported, samplers] : fixed_options()) {
    const std::string value = config[key].spelling();
    if (!config[key].is_set() || std::ranges::count(supported, value) > 0) continue;
    for (const std::string& sampler : samplers) {
      notes.ignored_options[sampler_named(sampler)].push_back(str(key, ": ", value.substr(0, 40)));
    }
  }
  return {diffusion, notes};
}

}  // namespace overpaint
