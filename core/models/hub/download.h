#pragma once

#include "base/files.h"
#include "models/hub/http.h"
#include "protocol/observer.h"

namespace overpaint::hub {

struct RemoteFile {
  std::string name;
  QUrl url;
  /// SHA-256 of a large file, or git's SHA-1 of a small one.
  std::string digest;
  int64_t size = 0;
};

/// Fetches the file to `destination`, which appears only once the hash is right. What has arrived
/// is kept beside it, and a later call goes on from there.
void download(Http& http, const RemoteFile& file, const fs::path& destination, Observer& observer);

}  // namespace overpaint::hub
