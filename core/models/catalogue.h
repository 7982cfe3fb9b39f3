#pragma once

#include <vector>

#include "backend/target.h"
#include "base/files.h"

namespace overpaint {

fs::path starter_folder();

struct PublishedModel {
  /// The name on the hub.
  std::string name;
  std::string title;
  std::string licence;
  /// The approximate size of the download.
  int64_t bytes = 0;
  /// The devices that the model is suggested for.
  std::vector<Device> devices = {};
  bool installed = false;
  /// What the licence does not allow, as a clause; empty if it allows commercial use.
  std::string restriction = {};
  /// The size of the largest network in memory; 0 for a model that fits wherever it is suggested.
  int64_t memory = 0;
  /// Other repositories that hold the model's files.
  Texts mirrors = {};
};

/// The published models that suit the device or are in the hub's cache, and then the built-in one.
std::vector<PublishedModel> catalogue(Device device);

/// The first small published model that is installed, else one of the user's, else the built-in
/// one.
std::string default_model(Device device);

struct MemoryFit {
  bool can_run = true;
  /// A clause such as "fits on the GPU".
  std::string text;
};

/// Whether this machine can hold a model whose `memory` is set.
MemoryFit fit_of(const PublishedModel& model, Device device);

/// A sentence, if the hub's repository is a published model whose licence restricts its use.
std::optional<std::string> licence_warning(const std::string& repository);

}  // namespace overpaint
