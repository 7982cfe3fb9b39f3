#pragma once

#include "pipelines/conditioner.h"

namespace overpaint {

/// Runs a denoiser or a ControlNet with the fastest strategy that fits in memory, and switches to a
/// smaller one if memory runs out after all. The network and the job must outlive it.
class DenoiserRunner {
 public:
  /// A runner that shares its weights with another must be given that one as `like`.
  DenoiserRunner(const ManagedNetwork& network, Size size, const std::vector<Conditioning>& passes,
                 const JobContext& job, const DenoiserRunner* like = nullptr);

  /// Changes the prompts. Those of the same lengths keep their graphs.
  void set_passes(const std::vector<Conditioning>& passes);

  /// The outputs of all passes, joined along the batch, on the latents' device. Each of `more` is
  /// another input, with one row for all or with a row for each of the result's.
  Tensors run(const at::Tensor& latents, double timestep, const Tensors& more = {});
  /// The shape of each input that any pass takes.
  std::map<std::string, Shape> input_shapes() const;

 private:
  struct Strategy {
    /// True to run one prompt and one picture at a time.
    bool splits_batch;
    Offload offload;
    /// Completes the notice "Memory is short, so the UNet ...".
    const char* effect;
  };

  std::vector<Conditioning> passes_for(const Strategy& strategy) const;
  GraphShape shape_of(const Conditioning& pass) const {
    return {size_, pass.batch, pass.tokens, 0, pass.extras};
  }
  bool fits(const Strategy& strategy) const;
  void switch_to(size_t strategy, const char* cause);
  /// Binds the network for each pass and calls `use`, with a smaller strategy if memory runs out.
  void with_leases(const std::function<void()>& use);

  const ManagedNetwork& network_;
  Size size_;
  std::vector<Conditioning> whole_passes_;
  const JobContext& job_;
  std::vector<Strategy> strategies_;
  size_t strategy_ = 0;
  std::vector<Conditioning> passes_;
  /// One for each pass.
  std::vector<Lease> leases_;
};

}  // namespace overpaint
