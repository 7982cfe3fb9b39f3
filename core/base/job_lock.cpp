#include "base/job_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <QSysInfo>
#include <condition_variable>
#include <csignal>
#include <fstream>

#include "base/atomic_file.h"
#include "base/errors.h"

namespace overpaint {
namespace {

constexpr std::chrono::seconds kLockHeartbeat{5};
constexpr int64_t kAbandonedAfterSeconds = 60;

std::string own_host_name() { return QSysInfo::machineHostName().toStdString(); }

/// True while `path` still names the open file, which has been neither removed nor replaced.
bool is_still_at(const fs::path& path, const Descriptor& file) {
  struct stat named = {};
  struct stat opened = {};
  return stat(path.c_str(), &named) == 0 && fstat(file.number(), &opened) == 0 &&
         named.st_ino == opened.st_ino && named.st_dev == opened.st_dev;
}

/// True if the lock's holder has died. `is_flocked` says that another process has an flock on it.
bool is_abandoned(const fs::path& path, const Descriptor& file, bool is_flocked) {
  int process = 0;
  std::string host;
  std::ifstream(path) >> process >> host;
  if (process > 0 && host == own_host_name())
    return !is_flocked && kill(process, 0) != 0 && errno == ESRCH;
  struct stat status = {};
  return fstat(file.number(), &status) == 0 &&
         std::time(nullptr) - status.st_mtime > kAbandonedAfterSeconds;
}

[[noreturn]] void throw_lock_error(const fs::path& path, int cause) {
  const std::string message = str("Cannot write in the folder ", fs::absolute(path).parent_path(),
                                  ": ", std::generic_category().message(cause), ".");
  if (cause == ENOSPC || cause == EDQUOT) throw DiskFull("", message);
  throw InputError("", message);
}

}  // namespace

std::unique_ptr<JobLock> JobLock::try_lock(const fs::path& path) {
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  make_folder(fs::absolute(path).parent_path());
  while (true) {
    int number = open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0666);
    const bool is_new = number >= 0;
    if (!is_new && errno == EEXIST) {
      number = open(path.c_str(), kFlags);
      // Another user's lock file cannot be opened for writing, but reading it is enough.
      if (number < 0 && errno == EACCES) number = open(path.c_str(), O_RDONLY | O_CLOEXEC);
      if (number < 0 && errno == ENOENT) continue;
    }
    if (number < 0) throw_lock_error(path, errno);
    auto file = std::make_unique<Descriptor>(number);

    const bool has_flock = flock(number, LOCK_EX | LOCK_NB) == 0;
    const bool is_flocked = !has_flock && errno == EWOULDBLOCK;
    if (!is_still_at(path, *file)) continue;
    if (is_new && !is_flocked) return std::make_unique<JobLock>(path, std::move(file));
    if (!has_flock && !is_abandoned(path, *file, is_flocked)) return nullptr;
    if (unlink(path.c_str()) != 0 && errno != ENOENT) throw_lock_error(path, errno);
  }
}

JobLock::JobLock(fs::path path, std::unique_ptr<Descriptor> file)
    : path_(std::move(path)), file_(std::move(file)) {
  // If the disk is full, the holder's name cannot be written, but the lock still works.
  const std::string holder = str(process_id(), " ", own_host_name(), "\n");
  std::ignore = write(file_->number(), holder.data(), holder.size());
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleep;
    while (!sleep.wait_for(lock, stop, kLockHeartbeat, [&] { return stop.stop_requested(); }))
      futimens(file_->number(), nullptr);
  });
}

JobLock::~JobLock() {
  if (is_still_at(path_, *file_)) unlink(path_.c_str());
}

void JobLock::require_held() const {
  if (is_still_at(path_, *file_)) return;
  throw Error("The folder ", fs::absolute(path_).parent_path(),
              " was removed, moved or emptied while the job was writing to it.");
}

void JobLock::require_writable() const {
  const std::string problem = why_unwritable(fs::absolute(path_).parent_path());
  if (!problem.empty()) throw InputError("", problem);
}

}  // namespace overpaint
