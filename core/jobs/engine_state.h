#pragma once

#include <future>
#include <memory>

#include "protocol/observer.h"
#include "runtime/stages.h"

namespace overpaint {

class Model;
class Segmenter;
struct Pipeline;
struct Runtime;

struct EncodedPicture {
  /// A PNG that carries its settings. Another thread encodes it.
  std::shared_future<std::string> png;
  /// The settings of this one picture, with every default filled in.
  Request request;
  /// A .latent file in ComfyUI's format, if the request saves latents.
  std::string latents = {};
  /// How to launch the task that saves the picture. A GPU goes on to the next picture meanwhile,
  /// but a CPU has no core to spare.
  std::launch saving = std::launch::deferred;
};

/// What the engine keeps between jobs: the components in memory, the plans, and the last model.
/// Not thread-safe, except for status().
class EngineState {
 public:
  /// `defaults` fill in the engine's settings that a request leaves unset.
  explicit EngineState(Request defaults = {});
  ~EngineState();

  /// Fills in the engine's settings that the request leaves unset.
  void fill_in_defaults(Request& request) const;

  /// Opens and checks every file that the request names, downloading what it must. Only then does
  /// the model become the current one, under the request's limits. No weights are read.
  Pipeline open_pipeline(Request& request, Observer& observer);

  /// The model that the request names. Unlike `open_pipeline`, this leaves the current one, and
  /// what is in memory, as they are.
  std::shared_ptr<const Model> peek_model(Request request, Observer& observer);

  /// Makes one batch of pictures, and adds its time and memory to `stages`.
  std::vector<EncodedPicture> generate(Request request, Observer& observer, Stages& stages);
  /// Does the checks of `generate` that need no weights, and returns the filled-in request.
  Request validate(Request request, Observer& observer);
  /// The graphs that were used since the last call, and how the last prompts were parsed.
  reply::Generation take_report();

  /// Lets `generate` free a language model once it has run, since the prompt will stay the same.
  void expect_one_prompt();

  Runtime& runtime();
  /// The last model that selected an object, which remembers its picture; null if there is none.
  std::shared_ptr<Segmenter>& segmenter();
  /// Unloads the components that have been idle for too long, and refreshes `status`.
  void unload_idle();
  /// The components and the cached graphs, as of their last change.
  reply::Status status() const;

 private:
  struct State;

  void refresh_status();

  std::unique_ptr<State> state_;
};

}  // namespace overpaint
