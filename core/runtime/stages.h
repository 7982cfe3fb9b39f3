#pragma once

#include <atomic>
#include <map>
#include <string>
#include <thread>

#include "base/json.h"
#include "base/numbers.h"
#include "protocol/observer.h"

namespace overpaint {

struct MemoryUse {
  int64_t before = 0;
  int64_t after = 0;
  int64_t peak = 0;
};

/// A stage that is entered several times sums its seconds, and spans them all with its memory.
struct StageUse {
  double seconds = 0;
  MemoryUse host;
  MemoryUse gpu;
};

using Stages = std::map<std::string, StageUse>;

Json stages_to_json(const Stages& stages);

/// Where a job reports its progress, and where its time and memory are recorded.
struct JobContext {
  Observer& observer;
  Stages& stages;

  const std::stop_token& stop() const { return observer.stop(); }
};

/// Adds the time and memory of its own lifetime to a stage.
class StageMeter {
 public:
  StageMeter(Stages& stages, const std::string& name);
  ~StageMeter();

 private:
  bool first_entry_;
  StageUse& use_;
  Stopwatch stopwatch_;
  int64_t process_peak_before_;
  std::atomic<int64_t> sampled_peak_;
  std::jthread sampler_;
};

}  // namespace overpaint
