#include "models/weight_checks.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "weights/weight_scales.h"

namespace overpaint {
namespace {

/// Schedule buffers, markers and the state of training are in most files, and change no picture.
bool is_harmless(const std::string& name) {
  static const Texts starts{"alphas_cumprod", "betas",      "denoiser.",  "log_one_minus_alphas",
                            "logit_scale",    "logvar",     "loss.",      "low_scale_model.",
                            "lvlb_weights",   "model_ema.", "posterior_", "sqrt_",
                            "v_pred",         "ztsnr"};
  return std::ranges::any_of(starts,
                             [&](const std::string& start) { return name.starts_with(start); });
}

/// The remark gives one example of each group of names, such as "decoder" or "lora".
void remark_on_ignored(const std::string& origin, const Texts& names, Texts& remarks) {
  constexpr size_t kMaxExamples = 6;
  if (names.empty()) return;
  std::set<std::string> groups;
  Texts examples;
  for (const std::string& name : names) {
    const bool is_new = groups.insert(name.substr(0, name.find_first_of("._"))).second;
    if (is_new && examples.size() < kMaxExamples) examples.push_back(name);
  }
  remarks.push_back(str("Ignored ", counted(names.size(), "tensor"), " of ", origin,
                        " that no network uses, such as ", join(examples), "."));
}

}  // namespace

void remark_on_strays(const WeightSource& strays, Texts& remarks) {
  Texts names;
  for (const auto& [name, tensor] : strays.tensors) {
    if (!is_harmless(name)) names.push_back(name);
  }
  remark_on_ignored(strays.origin, names, remarks);
}

void check_weights(const WeightSource& source, const std::vector<Weight>& used, Texts& remarks) {
  refuse_unscaled_integers(source, used);
  source.require(used);
  std::ranges::copy(source.warnings, std::back_inserter(remarks));

  std::set<std::string> names;
  for (const Weight& weight : used) names.insert(weight.name);
  // Most models use a text encoder's hidden states, and skip its last layer and its projection.
  const std::string last_layer =
      str("encoder.layers.", source.count_numbered("encoder.layers.") - 1, ".");
  Texts unused;
  for (const auto& [name, tensor] : source.tensors) {
    const bool is_text_ending = name.starts_with(last_layer) ||
                                name.starts_with("final_layer_norm.") ||
                                name.starts_with("text_projection");
    if (!names.contains(name) && !is_harmless(name) && !is_text_ending &&
        !name.ends_with("position_ids")) {
      unused.push_back(name);
    }
  }
  remark_on_ignored(source.origin, unused, remarks);
}

}  // namespace overpaint
