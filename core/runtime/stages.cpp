#include "runtime/stages.h"

#include <condition_variable>

#include "backend/gpu.h"
#include "base/system.h"

namespace overpaint {

StageMeter::StageMeter(Stages& stages, const std::string& name)
    : first_entry_(!stages.contains(name)),
      use_(stages[name]),
      process_peak_before_(peak_resident_bytes()),
      sampled_peak_(resident_bytes()) {
  const GpuMemory card = gpu() ? gpu()->take_memory() : GpuMemory();
  if (first_entry_) {
    use_.host_memory.before = sampled_peak_;
    use_.gpu_memory.before = card.now;
  }
  // The system keeps only the whole process's peak, so a lower one has to be watched for.
  sampler_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    while (!wake.wait_for(lock, stop, std::chrono::milliseconds(25),
                          [&] { return stop.stop_requested(); })) {
      sampled_peak_ = std::max(sampled_peak_.load(), resident_bytes());
    }
  });
}

StageMeter::~StageMeter() {
  use_.seconds += stopwatch_.seconds();
  sampler_ = {};
  const int64_t process_peak = peak_resident_bytes();
  use_.host_memory.after = resident_bytes();
  use_.host_memory.peak =
      std::max({use_.host_memory.peak, use_.host_memory.after, sampled_peak_.load(),
                process_peak > process_peak_before_ ? process_peak : 0});
  const GpuMemory card = gpu() ? gpu()->take_memory() : GpuMemory();
  use_.gpu_memory.after = card.now;
  use_.gpu_memory.peak = std::max(use_.gpu_memory.peak, card.peak);
}

}  // namespace overpaint
