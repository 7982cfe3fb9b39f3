#include "jobs/select_job.h"

#include <c10/core/InferenceMode.h>

#include <cmath>
#include <ranges>

#include "base/errors.h"
#include "settings/settings.h"
#include "vision/segmenter.h"

namespace overpaint {
namespace {

constexpr size_t kMostPromptPoints = 256;

/// Reads numbers with commas between them, as many as `form` has.
std::vector<double> read_coordinates(const std::string& text, const char* setting,
                                     const std::string& form) {
  std::vector<double> numbers;
  for (const auto& part : std::views::split(text, ',')) {
    const std::string word(part.begin(), part.end());
    numbers.push_back(parse_number(trimmed(word)).value_or(NAN));
  }
  if (std::ssize(numbers) != std::ranges::count(form, ',') + 1 ||
      !std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
    throw InputError("The setting ", setting, " must be ", form, " in pixels, and is \"", text,
                     "\".");
  return numbers;
}

std::vector<PromptPoint> read_sam_prompt(const SelectRequest& request) {
  using enum PromptPoint::Kind;
  std::vector<PromptPoint> prompt;
  for (const auto& [kind, setting, texts] : {std::tuple(Inside, "point", request.points),
                                             {Outside, "exclude", request.excluded_points}}) {
    for (const std::string& text : texts.value_or(Texts())) {
      const std::vector<double> place = read_coordinates(text, setting, "X,Y");
      prompt.push_back({kind, place[0], place[1]});
    }
  }
  if (prompt.size() > kMostPromptPoints)
    throw InputError("There are ", prompt.size(), " points, and the limit is ", kMostPromptPoints,
                     ".");
  if (!request.box) return prompt;
  const std::vector<double> box = read_coordinates(*request.box, "box", "LEFT,TOP,RIGHT,BOTTOM");
  if (box[0] >= box[2] || box[1] >= box[3])
    throw InputError("The box ", *request.box, " is empty: its sides are LEFT,TOP,RIGHT,BOTTOM.");
  prompt.insert(prompt.end(), {{BoxStart, box[0], box[1]}, {BoxEnd, box[2], box[3]}});
  return prompt;
}

}  // namespace

reply::Selection select_object(EngineState& engine, const SelectRequest& request,
                               Observer& observer) {
  if (!request.image) throw InputError("Selecting needs a picture.");
  const std::vector<PromptPoint> prompt = read_sam_prompt(request);
  auto settings = convert_request<Request>(request);
  engine.fill_in_defaults(settings);
  const Targets targets = choose_targets(settings, observer);
  const c10::InferenceMode inference;

  const std::string name = request.model.value_or(kUsualSegmenter);
  std::shared_ptr<Segmenter>& segmenter = engine.segmenter();
  if (!segmenter || !segmenter->is_current(name, targets))
    segmenter = std::make_shared<Segmenter>(name, targets, engine.runtime(), observer);
  if (settings.graphs) engine.runtime().plans.offer(settings.graphs);
  engine.runtime().add(segmenter->networks());
  Stages stages;
  segmenter->encode(*request.image, {observer, stages});
  if (prompt.empty()) return {};
  const auto [mask, score] = segmenter->segment(prompt, {observer, stages});
  return {score, {make_blob(encode_png(mask))}};
}

}  // namespace overpaint
