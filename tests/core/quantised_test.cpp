// Products with weights that stay quantised, against the same weights widened beforehand.
#include "weights/quantised.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/kernel_check.h"
#include "base/strings.h"
#include "devices.h"
#include "graph/builder.h"
#include "graph/rewrites.h"
#include "runtime/plan.h"
#include "suites.h"
#include "weights/lora_delta.h"

namespace overpaint {
namespace {

struct QuantisedCase {
  std::string name;
  Graph graph;
  WeightSource weights;
};

void add_lora(StoredTensor& tensor, int64_t rank) {
  LoraLayer lora;
  lora.parts =
      seeded_weights({{"up", {tensor.shape[0], rank}}, {"down", {rank, tensor.shape[1]}}}, rank)
          .tensors;
  const auto quantised = with_side_branch(tensor, lora, 0.5);
  tensor.read = [read = tensor.read, lora] { return with_delta(read(), lora, 0.5); };
  tensor.read.quantised = quantised;
  ++tensor.version;
}

WeightSource widened(WeightSource weights) {
  for (auto& [name, tensor] : weights.tensors) tensor.read.quantised = nullptr;
  return weights;
}

/// One format makes a layer with a residual, and two make the halves of a SwiGLU.
QuantisedCase quantised_case(const std::vector<BlockFormat>& formats, Shape input, int64_t channels,
                             int rotation = 1, const std::vector<int64_t>& ranks = {}) {
  Graph graph;
  const Builder net(graph);
  const Value x = net.input({"x"}, input);
  net.output("y", formats.size() == 2
                      ? net.swiglu(x, channels, "gate", "up")
                      : net.add(net.linear(x, channels),
                                net.input({"residual"}, input.with_channels(channels))));
  WeightSource weights = seeded_weights(graph.weights(), 1);
  for (size_t part = 0; auto& [name, tensor] : weights.tensors) {
    if (!name.ends_with("weight")) continue;
    tensor = seeded_quantised({formats.at(part), channels, input.channels, rotation}, part);
    for (const int64_t rank : ranks) add_lora(tensor, rank);
    ++part;
  }
  return {str(name_of(formats[0]), " of ", join(input.sizes(), "x"), " to ", channels), fuse(graph),
          weights};
}

std::vector<QuantisedCase> quantised_cases() {
  using enum BlockFormat;
  std::vector<QuantisedCase> all;
  for (const BlockFormat format :
       {Q40, Q41, Q50, Q51, Q80, Q2K, Q3K, Q4K, Q5K, Q6K, Int8, Fp8E4M3, Fp8E5M2, Nvfp4})
    all.push_back(quantised_case({format}, {1, 1, 7, block_values(format) == 32 ? 288 : 512}, 19));
  for (const int rotation : {4, 16, 64, 256})
    all.push_back(
        quantised_case({Int8}, {1, 1, 3, int64_t{3} * std::max(rotation, 32)}, 5, rotation));
  all.push_back(quantised_case({Q4K, Q6K}, {2, 3, 5, 256}, 70, 1, {3}));
  all.push_back(quantised_case({Q80}, {2, 15, 15, 96}, 530, 1, {40, 250}));
  all.push_back(quantised_case({Q50}, {1, 1, 900, 64}, 8));
  return all;
}

void verify_quantised_cases(const Backend& backend) {
  for (const auto& [name, graph, weights] : quantised_cases()) {
    const Node& node = graph.nodes.back();
    KernelTrial trial(graph, node, backend.target(), widened(weights));
    PackedWeights stored(weights, backend.target().device);
    for (const std::string& kernel :
         {backend.choose(node), backend.candidates(node).back(), std::string(kReferenceKernel)}) {
      const double error = trial.error_of(backend.bind(node, kernel, stored));
      QVERIFY2(error <= kernel_tolerance(backend.target().precision),
               str(name, " by ", kernel, ": ", error).c_str());
    }
  }
  QCOMPARE(join(backend.fallbacks()), "");
}

class Quantised : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void products_equal_those_of_widened_weights_data() {
    QTest::addColumn<int>("set");
    for (int index = 0; const cpu::InstructionSet& set : cpu::instruction_sets())
      QTest::newRow(std::string(set.name).c_str()) << index++;
  }

  void products_equal_those_of_widened_weights() {
    QFETCH(const int, set);
    const cpu::InstructionSet& instructions = cpu::instruction_sets()[set];
    if (!instructions.available) QSKIP("This processor cannot run these kernels.");
    for (const Precision precision : {Precision::Fp32, Precision::Bf16, Precision::Int16})
      verify_quantised_cases(cpu::CpuBackend({.precision = precision}, instructions));
  }

  void products_on_a_gpu_do_too_data() { add_gpu_rows(); }

  void products_on_a_gpu_do_too() {
    QFETCH(const QString, device);
    if (!take_gpu(device)) QSKIP("There is no GPU.");
    for (const Precision precision : {Precision::Fp32, Precision::Fp16})
      verify_quantised_cases(*make_backend(gpu_target(precision)));
  }

  void memory_holds_the_blocks_and_follows_the_loras() {
    const auto [name, graph, plain] = quantised_case({BlockFormat::Q4K}, {1, 1, 9, 512}, 128);
    WeightSource with_lora = plain;
    add_lora(with_lora.tensors.at("weight"), 32);
    // The blocks, a scale for each row, and the bias.
    constexpr int64_t kStored = 128 * 2 * 144 + 128 * 4 + 128 * 4;
    take_gpu("simulated");
    for (const Target& target : {Target(), gpu_target()}) {
      const auto backend = make_backend(target);
      const Node& node = graph.nodes.back();
      PackedWeights weights(plain, target.device);
      for (const auto& [source, bytes] : {std::pair(plain, kStored),
                                          {with_lora, kStored + int64_t{32} * (512 + 128) * 4},
                                          {widened(with_lora), (512 + 1) * 128 * 4},
                                          {plain, kStored}}) {
        weights.set_source(source);
        KernelTrial trial(graph, node, target, widened(source));
        QVERIFY(trial.error_of(backend->bind(node, backend->choose(node), weights)) < 1e-5);
        QCOMPARE(weights.bytes(), bytes);
        if (target.device == Device::Cpu)
          QCOMPARE(weight_bytes(compile(graph, *backend), source, target), bytes);
      }
    }
  }

  void a_wrong_decoder_is_left_out() {
    cpu::RoutineTables routines = cpu::kPortableRoutines;
    routines.fp32.floating.unpack = [](const cpu::QuantisedLayer& layer, int64_t,
                                       cpu::Word* weights) {
      cpu::kPortableRoutines.fp32.floating.unpack(layer, 0, weights);
    };
    const cpu::CpuBackend backend({}, {"faulty", &routines, true});
    const auto [name, graph, weights] = quantised_case({BlockFormat::Q80}, {1, 1, 9, 64}, 40);
    KernelTrial trial(graph, graph.nodes.back(), {}, weights);
    QVERIFY(trial.error_of(backend.bind(graph.nodes.back(), "direct", trial.weights())) < 1e-5);
    VERIFY_CONTAINS(QString::fromStdString(join(backend.fallbacks())),
                    "direct for Q8_0 fails its check");
  }
};

const Registered<Quantised> quantised_suite;

}  // namespace
}  // namespace overpaint

#include "quantised_test.moc"
