#pragma once

#include <unordered_map>

#include "base/errors.h"
#include "batch/batch.h"
#include "jobs/engine_state.h"

namespace overpaint {

/// Thrown when a name that the running batch uses now refers to other weights.
class WeightsChanged : public Error {
 public:
  using Error::Error;
};

/// Hashes the content of the models, LoRAs, embeddings and adapters that a batch's pictures use.
/// A name must stand for the same content as long as this object lives: otherwise its methods throw
/// WeightsChanged. The hash is stored with each picture, so what goes into it must not change.
class BatchWeights {
 public:
  BatchWeights(EngineState& engine, Observer& observer) : engine_(engine), observer_(observer) {}

  /// Opens the request's files on the first call for these weights, and throws as `generate` would.
  std::string hash(const Request& request);
  /// Hashes the request's files again, and throws WeightsChanged if the result differs.
  void check_unchanged(const Request& request);
  /// Sets the item's hash if it has a file to compare with. If its weights cannot be opened, the
  /// hash stays empty, so that finished pictures outlive their model.
  void add_if_saved(BatchItem& item);

 private:
  std::string compute_hash(const Request& request);
  std::string hash_files(const std::vector<fs::path>& files);
  /// Returns `hash`, or throws WeightsChanged if the same `subject` and `context` had another
  /// before. `subject` is shown in the message.
  std::string verify(const std::string& subject, const std::string& context, std::string hash);

  EngineState& engine_;
  Observer& observer_;
  /// The hashes, keyed by the settings that choose weights; empty if the files could not be opened.
  std::unordered_map<std::string, std::string> hashes_;
  /// The hash that each name and each file had when it was first seen.
  std::unordered_map<std::string, std::string> first_hashes_;
};

}  // namespace overpaint
