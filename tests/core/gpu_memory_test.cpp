// Whether SDXL at 1024 fits, by the plans alone. LoRAs are merged into the weights, so they add
// nothing.
#include <ATen/ops/empty.h>

#include "devices.h"
#include "models/family.h"
#include "pipelines/loaded_model.h"
#include "sampling/samplers.h"
#include "settings/settings.h"
#include "simulated/card.h"

namespace overpaint {
namespace {

struct Sdxl {
  /// The desktop and CUDA itself take half a gigabyte.
  explicit Sdxl(int64_t card_bytes) {
    qputenv("SIMULATED_OTHERS",
            QByteArray::number(qint64{simulated::kCardBytes - card_bytes + 500000000}));
    runtime.declare(model.networks());
  }

  bool fits(NetworkRole role, const GraphShape& shape, Offload offload = Offload::None) {
    return model.network(role).fits(shape, observer, offload);
  }

  Observer observer;
  Runtime runtime{Residency()};
  LoadedModel model{
      seeded_model("sdxl"),
      {gpu_target(Precision::Fp16), gpu_target(Precision::Fp16), gpu_target(Precision::Bf16)},
      runtime};
};

class GpuMemoryPlans : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { take_gpu("simulated"); }
  void cleanup() { qunsetenv("SIMULATED_OTHERS"); }

  void sdxl_fits_8_gb_without_streaming() {
    Sdxl sdxl(8000000000);
    QVERIFY(sdxl.fits(NetworkRole::Denoiser, {{1024, 1024}, 2, 77}));
    QVERIFY(sdxl.fits(NetworkRole::VaeDecoder, {{1024, 1024}}));
  }

  void sdxl_fits_4_gb_with_streaming() {
    Sdxl sdxl(4000000000);
    QVERIFY(!sdxl.fits(NetworkRole::Denoiser, {{1024, 1024}, 1, 77}));
    QVERIFY(sdxl.fits(NetworkRole::Denoiser, {{1024, 1024}, 1, 77}, Offload::Partial));
    QVERIFY(sdxl.fits(NetworkRole::VaeDecoder, {{768, 768}}));
  }

  /// A tensor on the meta device has no values, so any attempt to read them on the host throws.
  void no_sampler_reads_the_latents_on_the_host() {
    const at::Tensor latents = at::empty({1, 2, 2, 4}, at::kMeta);
    const std::vector<Step> steps{{9, 900, 5}, {5, 600, 2}, {2, 300, 1}, {1, 100, 0}};
    const Predictor both = [&](const at::Tensor&, double) {
      return latents.new_empty({2, 2, 2, 4});
    };
    DiscreteDiffusion diffusion;
    diffusion.prediction = Prediction::Velocity;
    const Denoiser denoiser = make_denoiser(guided(both, 5, 0), diffusion);
    for (const std::string_view name : find_setting("sampler").choices) {
      const Sampling run{steps, denoiser, [&] { return at::Tensor(latents); },
                         [](const at::Tensor&) {}, 1};
      QVERIFY(sample(sampler_named(std::string(name)), latents, run).is_meta());
    }
  }
};

const Registered<GpuMemoryPlans> gpu_memory_suite;

}  // namespace
}  // namespace overpaint

#include "gpu_memory_test.moc"
