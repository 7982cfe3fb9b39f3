#pragma once

#include <memory>
#include <mutex>

#include "protocol/observer.h"
#include "runtime/stages.h"

namespace overpaint {

struct Pipeline;
struct Runtime;

struct Result {
  /// A PNG that carries its settings.
  std::string png;
  /// The request for this one picture, with all that was left to the engine filled in.
  Request request;
  /// A .latent file as ComfyUI has it, if the request asks to save latents.
  std::string latents = {};
};

/// What the engine keeps between jobs: the components in memory, the plans, and the last model.
/// It is for one thread, but for `status`.
class Workshop {
 public:
  /// `defaults` stand for the engine's settings that a request leaves unset.
  explicit Workshop(Request defaults = {});
  ~Workshop();

  /// Opens and checks all that the request names, downloading what it must, and only then makes
  /// it the current model, under the request's limits. No weights are read.
  Pipeline open_pipeline(Request& request, Observer& observer);

  /// Makes one batch of pictures, and adds what that cost to `stages`.
  std::vector<Result> generate(Request request, Observer& observer, Stages& stages);
  /// Checks all that `generate` would before it reads weights, and gives the resolved request.
  Request rehearse(Request request, Observer& observer);
  /// {"graphs", "reading"}: the graphs used since the last call, and how the last prompts were
  /// read.
  Json take_report();

  Runtime& runtime();
  /// Unloads what has been idle for too long, and brings `status` up to date.
  void tidy();
  /// The components and the cached graphs as they last were. Any thread may ask.
  Json status() const;

 private:
  struct State;

  void publish();

  std::unique_ptr<State> state_;
};

}  // namespace overpaint
