#include "models/few_steps.h"

#include <QRegularExpression>

#include "base/strings.h"

namespace overpaint {
namespace {

/// Splits a name into lower-case words and numbers: "v51HyperVAE" becomes " v 51 hyper vae ".
QString words_of_name(const std::string& name) {
  static const QRegularExpression boundary(
      R"([^A-Za-z\d]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=[A-Za-z])|(?<=[A-Za-z])(?=\d))");
  return ' ' +
         QString::fromStdString(name).split(boundary, Qt::SkipEmptyParts).join(' ').toLower() + ' ';
}

bool has_pattern(const QString& words, const char* pattern) {
  return words.contains(QRegularExpression(pattern));
}

/// `is_trailing` is true if the name shows a method that uses Euler with trailing timesteps.
std::optional<FewSteps> few_steps_in(const QString& words, bool is_trailing) {
  const bool is_consistency =
      has_pattern(words, " (sd|sdxl|xl)?(lcm|tcd|dmd 2)(lora|sd|sdxl|xl)? ");
  if (!is_trailing && !is_consistency) return std::nullopt;
  FewSteps few;
  if (!is_trailing) few.sampler = Sampler::Lcm;
  static const QRegularExpression count(R"( (1[0-6]|[1-9]) steps? )");
  if (const auto match = count.match(words); match.hasMatch())
    few.steps = match.captured(1).toInt();
  few.keeps_guidance = has_pattern(words, " steps? cfg | normalcfg ");
  return few;
}

}  // namespace

std::optional<FewSteps> few_steps_of_model(const std::string& name) {
  const QString words = words_of_name(name);
  const std::string lower = lower_case(name);
  // "Hyper" is the method only where no ordinary word follows, as one does in "hyper realism".
  const bool is_hyper = has_pattern(
      words,
      R"( (sd|sdxl|xl)?hyper ?(sd |sdxl |xl |vae |fp |bf |inpaint|pruned |baked|final |[a-z] |\d|$))");
  return few_steps_in(words, is_hyper || contains(lower, "turbo") || contains(lower, "lightning"));
}

std::optional<FewSteps> few_steps_of_lora(const std::string& name) {
  const QString words = words_of_name(name);
  const bool has_method = has_pattern(words, " (hyper|lightning|turbo|pcm) ");
  const bool is_published =
      has_pattern(words, " hyper ?(sd|sdxl) | (sd|sdxl|sd xl) ?(lightning|turbo) ");
  return few_steps_in(words, is_published || (has_method && has_pattern(words, R"( \d+ steps? )")));
}

std::optional<bool> is_named_distilled(const std::string& name) {
  const QString words = words_of_name(name);
  if (has_pattern(words, " (base|raw|undistilled) ")) return false;
  if (has_pattern(words, "turbo|lightning| distill")) return true;
  return std::nullopt;
}

}  // namespace overpaint
