#pragma once

#include <unordered_map>

#include "base/errors.h"
#include "batch/batch.h"
#include "jobs/engine_state.h"

namespace overpaint {

/// Other weights have taken a name that the running batch uses.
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

  /// Opens the request's files the first time that it is asked, and throws as `generate` would.
  std::string hash(const Request& request);
  /// Opens the files again.
  void check_unchanged(const Request& request);
  /// Sets the item's hash if it has a file to compare with. If its weights cannot be opened, the
  /// hash stays empty, so that finished pictures outlive their model.
  void add_if_saved(BatchItem& item);

 private:
  std::string hash_afresh(const Request& request);
  std::string hash_files(const std::vector<fs::path>& files);
  /// Gives `hash`. `subject` is for the message, and `context` is whatever else decides the
  /// content.
  std::string pin(const std::string& subject, const std::string& context, std::string hash);

  EngineState& engine_;
  Observer& observer_;
  /// By the settings that choose weights; empty where they could not be opened.
  std::unordered_map<std::string, std::string> hashes_;
  /// The hash that each name and each file had when it was first seen.
  std::unordered_map<std::string, std::string> pinned_;
};

}  // namespace overpaint
