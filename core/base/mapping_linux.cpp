// Files that are mapped into memory.
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "base/errors.h"
#include "base/system.h"

namespace overpaint {
namespace {

/// Linux sends SIGBUS for a mapped page that the file no longer has, or that cannot be read.
void report_lost_pages(int /*signal*/) {
  constexpr std::string_view kMessage =
      "overpaint: A model's file was changed or became unreadable while it was in use.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(1);
}

/// Older C libraries lack MADV_POPULATE_READ and its twin. Before Linux 5.14 they do nothing.
constexpr int kPopulateRead = 22;
constexpr int kPopulateWrite = 23;

void populate(const void* start, int64_t bytes, int advice) {
  const auto lead = reinterpret_cast<intptr_t>(start) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(static_cast<const char*>(start)) - lead, lead + bytes, advice);
}

}  // namespace

std::shared_ptr<const void> ReadOnlyFile::map(int64_t offset, int64_t bytes) const {
  static std::once_flag handled;
  std::call_once(handled, [] { std::signal(SIGBUS, report_lost_pages); });
  struct stat status = {};
  if (fstat(descriptor_.number(), &status) != 0 || offset + bytes > status.st_size)
    throw InputError("The file ", path_, " ends too early.");
  const int64_t lead = offset % sysconf(_SC_PAGESIZE);
  void* pages =
      mmap(nullptr, lead + bytes, PROT_READ, MAP_PRIVATE, descriptor_.number(), offset - lead);
  if (pages == MAP_FAILED) {
    // Some network and FUSE file systems cannot map files.
    const std::shared_ptr<void> copy(allocate_pages(bytes),
                                     [bytes](void* own) { free_pages(own, bytes); });
    read(offset, copy.get(), bytes);
    return copy;
  }
  return {static_cast<const char*>(pages) + lead,
          [=](const void*) { munmap(pages, lead + bytes); }};
}

void load_pages(const void* start, int64_t bytes) { populate(start, bytes, kPopulateRead); }

void prepare_pages(void* start, int64_t bytes) { populate(start, bytes, kPopulateWrite); }

}  // namespace overpaint
