#pragma once

#include "base/errors.h"
#include "protocol/replies.h"

namespace overpaint {

/// A model lacks files that can be downloaded. The studio offers to do that.
class MissingFiles : public InputError {
 public:
  MissingFiles(const std::string& message, std::vector<reply::Download> missing)
      : InputError("", message), downloads(std::move(missing)) {}

  std::vector<reply::Download> downloads;
};

}  // namespace overpaint
