// What the CUDA back end does at its limits, and when something fails.
#include <ATen/ops/conv2d.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>

#include <QTemporaryDir>

#include "backend/cuda/kernels.h"
#include "backend/kernel_check.h"
#include "backend/nvml.h"
#include "base/errors.h"
#include "devices.h"
#include "graph/builder.h"
#include "runtime/network.h"
#include "simulated/capture.h"

namespace overpaint {
namespace {

class GpuLimits : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void cleanup() { qunsetenv("SIMULATED_FAULT"); }

  void only_a_graphics_card_from_nvidia_counts() {
    const QTemporaryDir devices;
    const fs::path root = devices.path().toStdString();
    const auto has_card_with = [&](const char* name, const char* vendor, const char* kind) {
      make_folder(root / name);
      write_file(root / name / "vendor", vendor);
      write_file(root / name / "class", kind);
      return has_nvidia_card(root);
    };
    QVERIFY(!has_nvidia_card(root / "missing"));
    QVERIFY(!has_card_with("intel graphics", "0x8086\n", "0x030000\n"));
    QVERIFY(!has_card_with("nvidia audio", "0x10de\n", "0x040300\n"));
    QVERIFY(has_card_with("nvidia 3d controller", "0x10de\n", "0x030200\n"));
  }

  void a_convolution_in_bands_equals_the_whole_data() { add_gpu_rows(); }

  void a_convolution_in_bands_equals_the_whole() {
    QFETCH(const QString, device);
    if (!take_gpu(device)) QSKIP("There is no GPU.");
    const auto on_card = [](const at::Tensor& x) {
      return gpu()->upload(x.contiguous(at::MemoryFormat::ChannelsLast));
    };
    for (const auto& [window, stride, padding] :
         {std::tuple(3, 1, 1), {3, 2, 1}, {3, 2, 0}, {2, 1, 1}}) {
      for (const int64_t most_elements : {1, 2000}) {
        const at::Tensor input = at::randn({2, 8, 29, 7});
        const at::Tensor weight = at::randn({5, 8, window, window});
        const at::Tensor expected = at::conv2d(input, weight, {}, stride, padding);
        const at::Tensor output = on_card(expected.mul(NAN));
        cuda::convolve_in_bands(*gpu(), {on_card(input), on_card(weight), output, stride, padding},
                                most_elements);
        QVERIFY(relative_error(output, expected) < 1e-5);
      }
    }
  }

  /// The messages are those of LibTorch 2.11, CUDA 13 and their libraries.
  void each_librarys_lack_of_memory_is_recognised() {
    for (const char* words :
         {"CUDA error: out of memory", "CUDA driver error: out of memory",
          "GET was unable to find an engine to execute this computation",
          "NVML_SUCCESS == r INTERNAL ASSERT FAILED at CUDACachingAllocator.cpp",
          "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
          "cuBLASLt failed with CUBLAS_STATUS_ALLOC_FAILED."}) {
      QVERIFY2(is_out_of_memory(std::runtime_error(words)), words);
    }
    QVERIFY(!is_out_of_memory(std::runtime_error("CUDA error: an illegal memory access")));
  }

  void turing_without_tensor_cores_has_no_sound_fp16() {
    for (const char* name : {"NVIDIA GeForce GTX 1660 SUPER", "Quadro T2000", "NVIDIA T600"}) {
      QVERIFY2(!(Card{name, 75}.has_sound_fp16()), name);
    }
    for (const char* name : {"NVIDIA GeForce RTX 2060", "Tesla T4", "Quadro RTX 4000"}) {
      QVERIFY2((Card{name, 75}.has_sound_fp16()), name);
    }
  }

  void a_replay_uses_the_arguments_of_its_capture_data() { add_gpu_rows(); }

  void a_replay_uses_the_arguments_of_its_capture() {
    QFETCH(const QString, device);
    if (!take_gpu(device)) QSKIP("There is no GPU.");
    const at::Tensor x = gpu()->upload(at::ones({4}));
    at::Tensor y;
    double factor = 2;
    const std::function<void()> replay = gpu()->record([&] { y = x.mul(factor).add(1); });
    factor = 100;
    x.fill_(3);
    replay();
    QCOMPARE(y.sum().item<double>(), 4 * 7.0);
  }

  void a_failed_capture_leaves_nothing_behind() {
    take_gpu("simulated");
    const int before = simulated::live_graphs_and_pools();
    const at::Tensor x = at::ones({1});
    const auto waits_for_the_card = [&] { x.add(1).item(); };
    const auto throws_midway = [&] { throw Error("off by ", x.add(1).numel()); };
    VERIFY_CONTAINS(refusal([&] { gpu()->record(waits_for_the_card); }), "not permitted");
    VERIFY_CONTAINS(refusal([&] { gpu()->record(throws_midway); }), "off by 1");
    QCOMPARE(simulated::live_graphs_and_pools(), before);

    // An error that was left over would fail this launch.
    simulated::enqueue([] {});
    at::Tensor y;
    std::function<void()> replay = gpu()->record([&] { y = x.add(1); });
    x.fill_(4);
    replay();
    QCOMPARE(y.item<double>(), 5.0);
    QCOMPARE(simulated::live_graphs_and_pools(), before + 2);
    replay = nullptr;
    QCOMPARE(simulated::live_graphs_and_pools(), before);
  }

  void a_simulated_replay_of_freed_memory_fails() {
    take_gpu("simulated");
    at::Tensor x = at::ones({4});
    const std::function<void()> replay = gpu()->record([&] { x.add_(1); });
    x.reset();
    VERIFY_CONTAINS(refusal(replay), "illegal memory access");
  }

  void a_kernel_that_fails_after_its_check_is_replaced_once() {
    take_gpu("simulated");
    Graph graph;
    const Builder net(graph);
    net.output("y", net.linear(net.input({"x"}, {1, 1, 5, 8}), 8));
    const auto backend = make_backend(gpu_target());
    PackedWeights weights(seeded_weights(graph.weights(), 0), Device::Cuda);
    Arena arena;
    Network network(std::make_shared<Plan>(compile(graph, *backend)), *backend, weights, arena, {});
    const Tensors inputs{{"x", at::randn({1, 1, 5, 8})}};
    const at::Tensor expected = network.run(inputs, {}).at("y");
    QVERIFY(backend->fallbacks().empty());

    qputenv("SIMULATED_FAULT", "cublaslt");
    for (int run = 0; run < 2; ++run) {
      QVERIFY(relative_error(network.run(inputs, {}).at("y"), expected) < 1e-5);
    }
    const Texts& notices = backend->fallbacks();
    QCOMPARE(notices.size(), 1);
    VERIFY_CONTAINS(notices[0].c_str(), "The kernel cublaslt fails at this size");
  }
};

const Registered<GpuLimits> gpu_limits_suite;

}  // namespace
}  // namespace overpaint

#include "gpu_test.moc"
