#include "runtime/recovery.h"

#include "backend/gpu.h"

namespace overpaint {

void until_it_fits(const ManagedNetwork& network, const JobContext& job,
                   const std::function<void()>& attempt, const MemoryFallbacks& fallbacks) {
  Residency& residency = network.runtime().residency;
  const bool on_gpu = network.target().device == Device::Cuda;
  while (true) {
    try {
      attempt();
      residency.report_fallbacks(job.observer);
      return;
    } catch (const std::exception& error) {
      if (!is_out_of_memory(error) || (on_gpu && !gpu()->finish_work())) throw;
    }
    const std::string& title = network.spec().title;
    if (residency.evict_others(network.component(), "Memory ran out in the " + title)) {
      job.observer.notice(
          str("Memory ran out in the ", title, ", so idle components are unloaded."));
    } else if (!fallbacks.try_next()) {
      throw OutOfMemory("The ", title, " ran out of ", on_gpu ? "GPU" : "host", " memory",
                        fallbacks.needed_bytes
                            ? ": it needs at least " + bytes_text(fallbacks.needed_bytes())
                            : "",
                        ", so free some or choose a smaller size.");
    }
  }
}

void require_finite(const at::Tensor& values, const std::string& producer) {
  if (!values.isfinite().all().item<bool>()) throw NotFinite(producer);
}

void retry_wider(std::span<const ManagedNetwork> networks, const JobContext& job,
                 const std::function<void()>& stage) {
  if (networks.empty()) return stage();
  const Target narrow = networks.front().target();
  const auto run_in = [&](Precision precision) {
    for (const ManagedNetwork& network : networks) network.set_precision(precision);
  };
  try {
    return stage();
  } catch (const NotFinite& error) {
    if (narrow.precision == Precision::Fp32) throw;
    // bf16 has the range of fp32 in half of its memory.
    const bool bf16 = narrow.precision == Precision::Fp16 && gpu()->card().has_bf16();
    const Precision wider = bf16 ? Precision::Bf16 : Precision::Fp32;
    job.observer.notice(str("The ", error.producer, " gave values that are not finite in ",
                            name_of(narrow.precision), ", so it runs again in ", name_of(wider),
                            "."));
    run_in(wider);
  }
  try {
    stage();
  } catch (...) {
    run_in(narrow.precision);
    throw;
  }
}

Tensors run_once(const ManagedNetwork& network, const GraphShape& shape, const Tensors& inputs,
                 const JobContext& job) {
  Tensors outputs;
  retry_wider({&network, 1}, job, [&] {
    until_it_fits(network, job, [&] {
      const Lease lease = network.bind(shape, job);
      const StageMeter meter(job.stages, "encode");
      job.observer.progress({"encode"});
      outputs = lease->run(inputs, job.stop());
    });
    for (const auto& [name, output] : outputs) require_finite(output, network.spec().title);
  });
  return outputs;
}

}  // namespace overpaint
