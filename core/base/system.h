// Wrappers for the system calls that are specific to Linux.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace overpaint {

std::filesystem::path executable_path();
std::filesystem::path executable_folder();
/// Makes the kernel kill this process when its parent exits. Call it between fork and exec.
void die_with_parent();
int process_id();

int64_t resident_bytes();
int64_t peak_resident_bytes();

struct MemorySpace {
  int64_t total = 0;
  int64_t available = 0;
};

MemorySpace host_memory_space();

/// Allocates zeroed memory with mmap, so that `free_pages` returns it to the system at once.
void* allocate_pages(int64_t bytes);
void free_pages(void* pages, int64_t bytes);
/// Reads a range of a mapped file now, and not page by page as it is first used.
void load_pages(const void* start, int64_t bytes);
/// Has the system provide a range of new memory in one go, which is faster than page by page.
void prepare_pages(void* start, int64_t bytes);

/// Gives the heap's unused memory back to the system.
void trim_heap();

/// Asks the kernel to let this process use the matrix unit. False if the processor has none.
bool enable_amx();

/// Loads a shared library, which is never unloaded. Returns the error message if that fails.
std::optional<std::string> load_library(const std::string& name);
/// Looks up a symbol in the loaded libraries. Returns null if none has it.
void* find_symbol(const char* name);

/// Calls `handler` on a separate thread at SIGINT or SIGTERM. Call this before starting any thread.
void on_interrupt(std::function<void()> handler);

bool standard_error_is_terminal();

/// True if the name matches a shell glob, such as "conv_in.*".
bool matches_pattern(const std::string& name, const std::string& pattern);

/// Syncs a finished file to the disk, and then renames it to `destination`.
void move_into_place(const std::filesystem::path& file, const std::filesystem::path& destination);

/// Replaces a file atomically, creating its folder and setting its modification time. It skips
/// fsync, so it is safe against a kill but not against a power cut. Throws DiskFull or Error.
void write_file_unsynced(const std::filesystem::path& path, std::string_view bytes,
                         int64_t modified);

/// Owns a file descriptor, and closes it.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

/// A file that any thread can read at any offset. Unlike a memory map, it costs no resident memory,
/// and a file that shrinks gives an error rather than a crash.
class ReadOnlyFile {
 public:
  explicit ReadOnlyFile(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  int64_t size() const { return size_; }
  /// The modification time, in seconds since 1970.
  int64_t modified() const { return modified_; }
  void read(int64_t offset, void* destination, int64_t bytes) const;
  /// Maps a range into memory, read-only, for as long as the result lives. If the file is cut short
  /// meanwhile, reading the range ends the process with a message.
  std::shared_ptr<const void> map(int64_t offset, int64_t bytes) const;
  /// Returns the first `bytes` bytes, or the whole file if it is shorter.
  std::string head(int64_t bytes) const;
  /// Passes everything from `start` on to `visit`, a mebibyte at a time.
  void read_blocks(int64_t start, const std::function<void(std::string_view)>& visit) const;

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  int64_t size_ = 0;
  int64_t modified_ = 0;
};

/// Reserves standard input and output for the engine's protocol. Anything else that the process
/// prints afterwards goes to standard error.
class PrivateStreams {
 public:
  PrivateStreams();

  /// Waits up to `timeout` for input. Returns "" if none arrives, and nullopt once it is closed.
  static std::optional<std::string> read(std::chrono::milliseconds timeout);

  /// Writes to the original standard output. The bytes are dropped if the reader has exited.
  void write(std::string_view bytes) const;

 private:
  Descriptor output_;
};

}  // namespace overpaint
