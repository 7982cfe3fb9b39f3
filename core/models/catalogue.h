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
};

/// The published models that suit the device or are in the hub's cache, and then the built-in one.
std::vector<PublishedModel> catalogue(Device device);

/// The first published model that is installed, else one of the user's, else the built-in one.
std::string default_model(Device device);

}  // namespace overpaint
