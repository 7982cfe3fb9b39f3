#pragma once

#include <memory>

#include "protocol/observer.h"
#include "runtime/stages.h"

namespace overpaint {

struct Model;
class Painter;

struct Result {
  /// A PNG that carries its settings.
  std::string png;
  /// The request with all that was left to the engine filled in.
  Request request;
};

/// What the engine keeps between jobs: the model last used, with its weights in memory.
/// It is for one thread.
class Workshop {
 public:
  Workshop();
  ~Workshop();

  /// Makes one picture, and adds what that cost to `stages`.
  Result generate(Request request, Observer& observer, Stages& stages);

  /// Downloads the model if need be, checks it, and gives its family, defaults and description.
  Json describe(const std::string& name, Observer& observer);

 private:
  void open(const std::string& name, Observer& observer);

  std::string name_;
  std::shared_ptr<const Model> model_;
  std::unique_ptr<Painter> painter_;
};

/// The device, the default model and the catalogue.
Json describe_catalogue();

}  // namespace overpaint
