#pragma once

#include <atomic>
#include <map>
#include <string>
#include <thread>

#include "base/numbers.h"
#include "protocol/observer.h"
#include "protocol/replies.h"

namespace overpaint {

using reply::Stages;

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
  reply::Stage& use_;
  Stopwatch stopwatch_;
  int64_t process_peak_before_;
  std::atomic<int64_t> sampled_peak_;
  std::jthread sampler_;
};

}  // namespace overpaint
