#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace overpaint::server {

/// The port that A1111's clients expect.
constexpr int kUsualPort = 7860;
constexpr int64_t kMaxBodyBytes = 100'000'000;
/// The token comes from this variable, since other users can read a command line.
constexpr const char* kTokenVariable = "OVERPAINT_API_TOKEN";

struct ServerSettings {
  std::string host = "127.0.0.1";
  /// 0 takes any free port.
  int port = kUsualPort;
  /// Empty if clients need none.
  std::string token = {};
  /// The values of the Origin header that are let in.
  std::vector<std::string> origins = {};
  /// How many jobs may wait behind the running one.
  int max_queue = 64;
};

}  // namespace overpaint::server
