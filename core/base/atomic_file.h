#pragma once

#include "base/files.h"

namespace overpaint {

/// Writes a file that replaces `path` atomically, once all of its bytes are on the disk. Without
/// `commit`, the old file stays and nothing is left behind. Every method throws DiskFull or Error,
/// with the path and the system's reason.
///
/// QSaveFile is not used, because it commits a file whose last write or sync has failed.
class AtomicFile {
 public:
  explicit AtomicFile(const fs::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Flushes the bytes to the disk. Sync files that belong together before committing any of them,
  /// so that a full disk replaces none.
  void sync();
  void commit();

 private:
  void check(bool succeeded) const;
  void flush();
  bool link_as(const fs::path& name) const;

  fs::path path_;
  /// `path_` with its symbolic links followed.
  fs::path target_;
  /// Empty while the file is unnamed (O_TMPFILE), so that a killed process leaves nothing behind.
  fs::path temporary_;
  int descriptor_ = -1;
  std::string buffer_;
  bool is_synced_ = false;
};

/// Appends all of the bytes to a file, or none of them. Throws DiskFull or Error.
void append_to_file(const fs::path& path, std::string_view bytes);

/// Returns a sentence that says why no file can be created in the folder, or "" if one can.
std::string why_unwritable(const fs::path& folder);

/// Throws InputError unless the folder, or its nearest existing parent, is writable.
void check_folder_writable(const fs::path& folder);

}  // namespace overpaint
