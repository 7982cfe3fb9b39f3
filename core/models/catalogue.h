#pragma once

#include <vector>

#include "backend/target.h"
#include "base/files.h"
#include "protocol/replies.h"

namespace overpaint {

fs::path starter_folder();

/// A published model's transformer as a GGUF.
struct QuantisedRelease {
  std::string repository;
  std::string file;
  /// Such as "Q4_K_M".
  std::string format;
  int64_t bytes = 0;
};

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
  /// From the largest to the smallest.
  std::vector<QuantisedRelease> quantised = {};
};

/// The published models that suit the device or are in the hub's cache, and then the built-in one.
/// A model that does not fit on the device comes after its largest quantised release that does.
std::vector<PublishedModel> catalogue(Device device);

/// The published ControlNets and IP-Adapters, and the built-in one.
std::vector<reply::Catalogue::Control> control_catalogue();
/// The published upscalers, preview decoders and segmentation models.
std::vector<reply::Catalogue::Control> addition_catalogue();

/// The first small published model that is installed, else one of the user's, else the built-in
/// one.
std::string default_model(Device device);

struct MemoryFit {
  bool can_run = true;
  /// A clause such as "fits on the GPU".
  std::string text;
};

/// True if a network of that size can run on the device without streaming.
bool fits_on(Device device, int64_t bytes);

/// Whether this machine can hold a model whose `memory` is set.
MemoryFit fit_of(const PublishedModel& model, Device device);

/// A sentence, if the hub's repository is a published model whose licence restricts its use.
std::optional<std::string> licence_warning(const std::string& repository);

}  // namespace overpaint
