#include "jobs/preprocess_job.h"

#include <c10/core/InferenceMode.h>

#include "base/errors.h"
#include "media/decoding.h"
#include "media/framing.h"
#include "settings/settings.h"
#include "vision/preprocess.h"

namespace overpaint {

reply::Hint make_hint(EngineState& engine, const PreprocessRequest& request, Observer& observer) {
  if (!request.image || !request.kind)
    throw InputError("Preprocessing needs a picture and a kind.");
  Texts notices;
  Picture picture = decode_picture(*request.image, notices);
  for (const std::string& notice : notices) observer.notice(notice);
  if (request.size) picture = cover(picture, *request.size);

  auto settings = convert_request<Request>(request);
  engine.fill_in_defaults(settings);
  const Targets targets = choose_targets(settings, observer);
  const c10::InferenceMode inference;
  std::optional<DepthEstimator> depth;
  if (request.kind == "depth") {
    Runtime& runtime = engine.runtime();
    depth.emplace(request.model.value_or(kUsualDepthModel), targets, runtime, observer);
    runtime.add({depth->network()});
  }
  Stages stages;
  return {{make_blob(encode_png(
      preprocess(std::move(picture), request, depth ? &*depth : nullptr, {observer, stages})))}};
}

}  // namespace overpaint
