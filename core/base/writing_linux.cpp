// Implements atomic_file.h, and the functions of system.h that write.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <random>

#include "base/atomic_file.h"
#include "base/errors.h"
#include "base/system.h"

namespace overpaint {
namespace {

/// SIGXFSZ is ignored, so that exceeding `ulimit -f` gives an error instead of killing the process.
[[maybe_unused]] const auto kFileSizeSignalIgnored = std::signal(SIGXFSZ, SIG_IGN);

[[noreturn]] void throw_write_error(const fs::path& path, int cause) {
  const std::string message =
      str("Cannot write ", path, ": ", std::generic_category().message(cause), ".");
  if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) throw DiskFull("", message);
  throw Error("", message);
}

/// Writes every byte. Returns false, with errno set, if that fails.
bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

/// Returns false, with errno set, if fsync fails. A file system without fsync is not a failure.
bool sync_descriptor(int descriptor) {
  return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP || errno == ENOSYS;
}

fs::path parent_folder(const fs::path& path) { return fs::absolute(path).parent_path(); }

/// Syncs the file's folder, so that a rename survives a power cut. An unreadable folder is skipped.
void sync_parent_folder(const fs::path& path) {
  const Descriptor folder(open(parent_folder(path).c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.number() >= 0 && !sync_descriptor(folder.number())) throw_write_error(path, errno);
}

fs::path sibling_temporary_path(const fs::path& path) {
  std::random_device random;
  return parent_folder(path) / str(".overpaint-", std::hex, random(), random(), ".tmp");
}

fs::path follow_links(fs::path path) {
  constexpr int kMaxLinks = 40;
  for (int count = 0; count < kMaxLinks; ++count) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& path) : path_(path), target_(follow_links(path)) {
  struct stat old = {};
  const bool exists = stat(target_.c_str(), &old) == 0;
  check(exists || errno == ENOENT);
  if (exists && !S_ISREG(old.st_mode))
    throw Error("Cannot write ", path_,
                S_ISDIR(old.st_mode) ? ": it is a folder." : ": it is not a file.");
  // Refuse a read-only file here, because rename would replace it regardless.
  check(!exists || access(target_.c_str(), W_OK) == 0);

  descriptor_ = open(parent_folder(target_).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  // Some file systems, NFS among them, do not support O_TMPFILE.
  if (descriptor_ < 0) {
    temporary_ = sibling_temporary_path(target_);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }
  check(descriptor_ >= 0);
  if (exists) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  constexpr size_t kBufferBytes = size_t{1} << 16;
  is_synced_ = false;
  if (buffer_.size() + bytes.size() > kBufferBytes) flush();
  if (bytes.size() > kBufferBytes) {
    check(write_all(descriptor_, bytes));
  } else {
    buffer_ += bytes;
  }
}

void AtomicFile::sync() {
  if (is_synced_) return;
  flush();
  check(sync_descriptor(descriptor_));
  is_synced_ = true;
}

void AtomicFile::commit() {
  sync();
  if (temporary_.empty() && !link_as(target_)) {
    // linkat cannot replace a file, so link to a temporary name and rename that.
    check(errno == EEXIST);
    temporary_ = sibling_temporary_path(target_);
    check(link_as(temporary_));
  }
  if (!temporary_.empty()) check(rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
  sync_parent_folder(target_);
}

void AtomicFile::check(bool succeeded) const {
  if (!succeeded) throw_write_error(path_, errno);
}

void AtomicFile::flush() {
  check(write_all(descriptor_, buffer_));
  buffer_.clear();
}

bool AtomicFile::link_as(const fs::path& name) const {
  const std::string self = str("/proc/self/fd/", descriptor_);
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void append_to_file(const fs::path& path, std::string_view bytes) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file.number() < 0) throw_write_error(path, errno);
  const off_t old_size = lseek(file.number(), 0, SEEK_END);
  if (write_all(file.number(), bytes) && sync_descriptor(file.number())) return;
  const int cause = errno;
  std::ignore = ftruncate(file.number(), old_size);
  throw_write_error(path, cause);
}

std::string why_unwritable(const fs::path& folder) {
  if (access((folder / ".").c_str(), W_OK | X_OK) == 0) return "";
  const std::string cause = std::generic_category().message(errno);
  return str("Cannot write in the folder ", folder, ": ", cause, ".");
}

void check_folder_writable(const fs::path& folder) {
  const std::string problem = why_unwritable(nearest_existing(folder));
  if (!problem.empty()) throw InputError("", problem);
}

void move_into_place(const fs::path& file, const fs::path& destination) {
  const Descriptor finished(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (finished.number() < 0 || !sync_descriptor(finished.number()) ||
      rename(file.c_str(), destination.c_str()) != 0) {
    throw_write_error(destination, errno);
  }
  sync_parent_folder(destination);
}

void write_file_unsynced(const fs::path& path, std::string_view bytes, int64_t modified) {
  // The temporary name is fixed, so that the next attempt reuses the file that a killed one left.
  const fs::path partial = path.parent_path() / str(".", path.filename().string(), "~");
  const auto check = [&](bool succeeded, int cause) {
    if (succeeded) return;
    unlink(partial.c_str());
    throw_write_error(path, cause);
  };
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  check(!error, error.value());
  const int file =
      open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
  check(file >= 0, errno);
  const bool written = write_all(file, bytes);
  const int write_error = errno;
  // A network file system may not report a failed write until the file is closed.
  const bool closed = close(file) == 0;
  check(written && closed, written ? errno : write_error);
  const std::array<timespec, 2> times{{{modified, 0}, {modified, 0}}};
  utimensat(AT_FDCWD, partial.c_str(), times.data(), 0);
  const bool renamed = rename(partial.c_str(), path.c_str()) == 0;
  check(renamed, errno);
}

void PrivateStreams::write(std::string_view bytes) const { write_all(output_.number(), bytes); }

}  // namespace overpaint
