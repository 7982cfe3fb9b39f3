#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "base/cgroup.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/system.h"

namespace overpaint {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

int64_t kilobyte_field(const char* file, std::string_view label) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(label)) return std::stoll(line.substr(label.size())) * 1024;
  }
  return 0;
}

}  // namespace

std::filesystem::path executable_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path executable_folder() { return executable_path().parent_path(); }

void die_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

int process_id() { return getpid(); }

int64_t resident_bytes() { return kilobyte_field("/proc/self/status", "VmRSS:"); }
int64_t peak_resident_bytes() { return kilobyte_field("/proc/self/status", "VmHWM:"); }

MemorySpace host_memory_space() {
  static const std::vector<std::filesystem::path> cgroups = memory_cgroups();
  const MemorySpace machine{kilobyte_field("/proc/meminfo", "MemTotal:"),
                            kilobyte_field("/proc/meminfo", "MemAvailable:")};
  return limited_by_cgroups(machine, cgroups);
}

bool matches_pattern(const std::string& name, const std::string& pattern) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

void* allocate_pages(int64_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw OutOfMemory("There is not enough memory for another ", bytes_text(bytes), ".");
  }
  madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

void free_pages(void* pages, int64_t bytes) { munmap(pages, bytes); }

bool enable_amx() {
  constexpr int kRequestPermission = 0x1023;  // ARCH_REQ_XCOMP_PERM
  constexpr int kTileData = 18;               // XFEATURE_XTILEDATA
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}

void trim_heap() {
  // malloc_trim skips the top of a thread's arena, which only freeing a large block releases.
  mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  mallopt(M_TRIM_THRESHOLD, 0);
  malloc_trim(0);
  void* volatile block = std::malloc(kMebibyte / 4);
  std::free(block);
  // 32 and 64 MiB are the thresholds that glibc reaches by itself once large tensors are freed.
  mallopt(M_TRIM_THRESHOLD, 64 * kMebibyte);
}

std::optional<std::string> load_library(const std::string& name) {
  if (dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL)) return std::nullopt;
  return dlerror();
}

void* find_symbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

void on_interrupt(std::function<void()> handler) {
  sigset_t interrupts;
  sigemptyset(&interrupts);
  sigaddset(&interrupts, SIGINT);
  sigaddset(&interrupts, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &interrupts, nullptr);
  std::thread([interrupts, handler = std::move(handler)] {
    int received = 0;
    sigwait(&interrupts, &received);
    handler();
  }).detach();
}

bool standard_error_is_terminal() { return isatty(STDERR_FILENO) != 0; }

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
ReadOnlyFile::ReadOnlyFile(const std::filesystem::path& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status = {};
  if (descriptor_.number() < 0 || fstat(descriptor_.number(), &status) != 0) {
    throw InputError("Cannot read ", path, ": ", last_error(), ".");
  }
  if (!S_ISREG(status.st_mode)) throw InputError("Cannot read ", path, ": it is not a file.");
  // Avoid an access-time write for each of millions of files. This fails harmlessly for non-owners.
  fcntl(descriptor_.number(), F_SETFL, O_NOATIME);
  size_ = status.st_size;
  modified_ = status.st_mtime;
}

void ReadOnlyFile::read(int64_t offset, void* destination, int64_t bytes) const {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor_.number(), static_cast<char*>(destination) + done,
                                bytes - done, offset + done);
    if (count < 0) throw Error("Cannot read ", path_, ": ", last_error(), ".");
    if (count == 0) throw InputError("The file ", path_, " ends too early.");
    done += count;
  }
}

std::string ReadOnlyFile::head(int64_t bytes) const {
  std::string text(std::min(bytes, size_), '\0');
  read(0, text.data(), std::ssize(text));
  return text;
}

void ReadOnlyFile::read_blocks(int64_t start,
                               const std::function<void(std::string_view)>& visit) const {
  std::string block;
  for (int64_t offset = start; offset < size_; offset += kMebibyte) {
    block.resize(std::min(kMebibyte, size_ - offset));
    read(offset, block.data(), std::ssize(block));
    visit(block);
  }
}

PrivateStreams::PrivateStreams() : output_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::signal(SIGPIPE, SIG_IGN);
}

std::optional<std::string> PrivateStreams::read(std::chrono::milliseconds timeout) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  if (poll(&input, 1, static_cast<int>(timeout.count())) <= 0) return "";
  std::string bytes(kMebibyte / 16, '\0');
  const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
  if (count <= 0) return std::nullopt;
  bytes.resize(count);
  return bytes;
}

}  // namespace overpaint
