#pragma once

#include "base/files.h"
#include "models/hub/http.h"
#include "protocol/observer.h"

namespace overpaint::hub {

struct RemoteFile {
  std::string name;
  QUrl url;
  /// The SHA-256 of an LFS file, or git's blob hash of a small one. That is SHA-1, or SHA-256 in a
  /// repository whose commit ids have 64 digits.
  std::string digest;
  /// Unset if the server does not report the size, as some mirrors do not.
  std::optional<int64_t> size;
};

/// True if the file has that hash, in any of the forms of RemoteFile::digest.
bool has_digest(const fs::path& path, const std::string& digest, const std::stop_token& stop);

/// Downloads the file to `destination`, which appears only once the hash is right. An interrupted
/// download stays in an ".incomplete" file, from which a later call resumes.
void download(Http& http, const RemoteFile& file, const fs::path& destination, Observer& observer);

}  // namespace overpaint::hub
