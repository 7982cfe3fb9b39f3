#include "base/cgroup.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "base/files.h"
#include "base/strings.h"

namespace overpaint {
namespace {

bool lists_memory(const std::string& controllers) {
  return contains("," + controllers + ",", ",memory,");
}

/// Returns this process's cgroup for each file system type. Lines read "ID:CONTROLLERS:PATH".
std::map<std::string, fs::path> own_cgroups(const fs::path& root) {
  std::map<std::string, fs::path> cgroups;
  std::ifstream lines(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    if (id == "0") cgroups["cgroup2"] = path;
    if (lists_memory(controllers)) cgroups["cgroup"] = path;
  }
  return cgroups;
}

/// Reads a byte count. Returns `fallback` if the file is missing or says "max".
int64_t bytes_in(const fs::path& file, int64_t fallback) {
  int64_t bytes = 0;
  return std::ifstream(file) >> bytes ? bytes : fallback;
}

std::map<std::string, int64_t> statistics_of(const fs::path& cgroup) {
  std::map<std::string, int64_t> statistics;
  std::ifstream lines(cgroup / "memory.stat");
  int64_t value = 0;
  for (std::string name; lines >> name >> value;) statistics[name] = value;
  return statistics;
}

/// Returns the cgroup's memory limit, and how much of it is still available.
MemorySpace space_of(const fs::path& cgroup) {
  std::map<std::string, int64_t> statistics = statistics_of(cgroup);
  // In cgroup v1, this limit includes those of parent cgroups that a container cannot see.
  if (const auto limit = statistics.find("hierarchical_memory_limit"); limit != statistics.end()) {
    const int64_t used = bytes_in(cgroup / "memory.usage_in_bytes", 0) -
                         statistics["total_active_file"] - statistics["total_inactive_file"];
    return {limit->second, limit->second - std::max<int64_t>(used, 0)};
  }
  // memory.high counts as a limit, because the kernel throttles a process that exceeds it.
  const int64_t limit = std::min(bytes_in(cgroup / "memory.max", INT64_MAX),
                                 bytes_in(cgroup / "memory.high", INT64_MAX));
  const int64_t used = bytes_in(cgroup / "memory.current", 0) - statistics["active_file"] -
                       statistics["inactive_file"];
  return {limit, limit - std::max<int64_t>(used, 0)};
}

}  // namespace

std::vector<fs::path> memory_cgroups(const fs::path& root) {
  const std::map<std::string, fs::path> own = own_cgroups(root);
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  // Lines read "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS".
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string other;
    std::string mounted;
    std::string mount_point;
    std::string type;
    std::string options;
    fields >> other >> other >> other >> mounted >> mount_point;
    while (fields >> other && other != "-") continue;
    fields >> type >> other >> options;
    if (!own.contains(type) || (type == "cgroup" && !lists_memory(options))) continue;
    // A container may mount only its own part of the hierarchy.
    const fs::path below = own.at(type).lexically_relative(mounted);
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / fs::path(mount_point).relative_path());
    for (const fs::path& part : below) {
      if (part != ".") folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

MemorySpace limited_by_cgroups(MemorySpace machine, const std::vector<fs::path>& cgroups) {
  MemorySpace space = machine;
  for (const fs::path& cgroup : cgroups) {
    const MemorySpace own = space_of(cgroup);
    if (own.total >= machine.total) continue;
    space.total = std::min(space.total, own.total);
    space.available = std::clamp<int64_t>(own.available, 0, space.available);
  }
  return space;
}

}  // namespace overpaint
