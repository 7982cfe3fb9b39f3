#pragma once

#include <mutex>

#include "server/fields.h"
#include "server/model_list.h"

namespace overpaint::server {

/// A1111's options that Overpaint follows. They last until the server stops.
class Options {
 public:
  explicit Options(ModelList& models) : models_(models) {}

  Json all();
  /// Keeps the options that choose the picture, and ignores those about A1111's own files and
  /// window. Throws ApiError, and then changes nothing.
  void set(Fields changes);
  /// A request in the a1111 profile, with the model and the settings that the options choose.
  /// `overrides` are laid over those for this request alone.
  Request request_with(const Json& overrides = Json::object(), const std::string& prefix = {});

 private:
  ModelList& models_;
  std::mutex mutex_;
  Json chosen_ = Json::object();
};

}  // namespace overpaint::server
