#pragma once

#include <memory>
#include <thread>

#include "base/files.h"
#include "base/system.h"

namespace overpaint {

/// Keeps two jobs from writing the same files, even from different machines.
///
/// The lock is an flock where the file system supports that. The holder also writes its process id
/// and host into the file, and touches it every few seconds. So the lock works without flock too,
/// and one that a network file system keeps for a dead machine is taken over after a minute.
class JobLock {
 public:
  /// Takes the lock, or returns null if a running job holds it. Creates the lock's folder, and
  /// throws InputError if that is not writable.
  static std::unique_ptr<JobLock> try_lock(const fs::path& path);

  JobLock(fs::path path, std::unique_ptr<Descriptor> file);
  /// Removes the lock file.
  ~JobLock();

  /// Throws Error if the lock file is gone, for example because its folder was removed.
  void require_held() const;
  /// Throws InputError if the lock file's folder is no longer writable.
  void require_writable() const;

 private:
  fs::path path_;
  std::unique_ptr<Descriptor> file_;
  std::jthread heartbeat_;
};

}  // namespace overpaint
