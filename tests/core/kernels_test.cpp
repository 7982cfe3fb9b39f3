#include "backend/cuda/kernels.h"

#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <set>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/tiles.h"
#include "backend/kernel_check.h"
#include "base/strings.h"
#include "devices.h"
#include "graph/builder.h"
#include "graph/rewrites.h"
#include "suites.h"

namespace overpaint {
namespace {

using Emit = std::function<Value(const Builder&)>;

/// The activations of upscalers, in the epilogue of a convolution.
void add_leaky_cases(std::map<std::string, Emit>& all) {
  for (const int64_t channels : {30, 72}) {
    const auto convolved = [=](const Builder& net) {
      return net.conv(net.input({"x"}, {2, 13, 18, 64}), channels);
    };
    all[str("leaky ReLU of ", channels)] = [=](const Builder& net) {
      return net.activate(convolved(net), Activation::LeakyRelu);
    };
    all[str("PReLU of ", channels)] = [=](const Builder& net) {
      return (net / "slopes").prelu(convolved(net));
    };
  }
}

/// Sizes on both sides of each tile, panel and block boundary.
std::map<std::string, Emit> product_cases() {
  std::map<std::string, Emit> all;
  const auto conv = [&](Shape in, int64_t channels, Window window) {
    all[str("conv ", join(in.sizes(), "x"), " to ", channels, " by ", window.kernel, "/",
            window.stride, "/", window.padding_before)] = [=](const Builder& net) {
      return net.conv(net.input({"x"}, in), channels, window);
    };
  };
  for (const int64_t channels : {1, 3, 16, 17, 33, 64, 65, 130}) conv({2, 5, 7, 9}, channels, {});
  conv({1, 1, 1, 4}, 8, {});
  conv({1, 23, 19, 6}, 40, {});
  conv({2, 17, 30, 130}, 70, {});
  conv({1, 32, 32, 256}, 128, {});
  conv({1, 3, 3, 1300}, 20, {});
  // In int16, this input takes several bands.
  conv({3, 71, 60, 600}, 5, {.stride = 2});
  conv({3, 41, 40, 600}, 5, {});
  conv({2, 9, 8, 12}, 12, {.stride = 2});
  conv({1, 8, 10, 12}, 12, {.stride = 2, .padding_before = 0});
  conv({2, 1, 77, 2050}, 96, kPointwise);

  for (const Activation activation : {Activation::Silu, Activation::Gelu, Activation::QuickGelu,
                                      Activation::Geglu, Activation::Swiglu, Activation::TanhGelu,
                                      Activation::Tanh, Activation::Sigmoid, Activation::Relu}) {
    all[str("activation ", static_cast<int>(activation))] = [=](const Builder& net) {
      return net.activate(net.linear(net.input({"x"}, {2, 3, 5, 24}), 150), activation);
    };
  }
  // AMX cuts this picture into regions both ways.
  conv({2, 70, 300, 34}, 40, {});
  add_leaky_cases(all);
  for (const Shape shape : {Shape{2, 4, 5, 20}, Shape{2, 18, 21, 136}}) {
    for (const Shape addend : {shape, Shape{2, 1, 1, shape.channels}}) {
      all[str("addend ", join(addend.sizes(), "x"))] = [=](const Builder& net) {
        return net.add(net.conv(net.input({"x"}, shape), shape.channels), net.input({"y"}, addend));
      };
    }
  }
  for (const Shape shape : {Shape{1, 1, 1, 3}, Shape{2, 5, 7, 65}, Shape{3, 26, 37, 130}}) {
    for (const Shape addend : {shape.with_channels(70), Shape{shape.batch, 1, 1, 70}}) {
      all[str("winograd ", join(addend.sizes(), "x"))] = [=](const Builder& net) {
        return net.add(net.conv(net.input({"x"}, shape), 70), net.input({"y"}, addend));
      };
    }
  }
  for (const int64_t channels : {70, 72}) {
    all[str("upsampling to ", channels)] = [=](const Builder& net) {
      return net.conv(net.upsample(net.input({"x"}, {2, 11, 13, 10}), 22, 26), channels);
    };
    const Shape shape{2, 4, 5, channels};
    for (const Shape addend : {shape, Shape{2, 1, 1, channels}}) {
      all[str("residual ", join(addend.sizes(), "x"))] = [=](const Builder& net) {
        return net.add(net.linear(net.input({"x"}, shape), channels), net.input({"y"}, addend));
      };
    }
  }

  // Widths that are multiples of 8 reach Hopper's kernel. The largest gives each block several
  // tiles.
  conv({2, 9, 7, 72}, 168, {.stride = 2});
  conv({1, 9, 10, 72}, 8, {.stride = 2, .padding_before = 0});
  conv({2, 90, 101, 8}, 328, kPointwise);
  all["gated"] = [](const Builder& net) {
    return net.activate(net.linear(net.input({"x"}, {2, 9, 15, 136}), 400), Activation::Geglu);
  };
  all["upsampling with an addend"] = [](const Builder& net) {
    const Value large = net.upsample(net.input({"x"}, {2, 11, 13, 136}), 22, 26);
    return net.add(net.conv(large, 72), net.input({"y"}, {2, 22, 26, 72}));
  };
  all["upsampling in bands"] = [](const Builder& net) {
    return net.conv(net.upsample(net.input({"x"}, {3, 21, 20, 600}), 42, 40), 5);
  };
  return all;
}

Value exact_input(const Builder& net, Shape shape) {
  return net.input({.name = "exact", .exact = true}, shape);
}

/// The norms and gates of the flow families, with and without their optional inputs.
void add_modulation_cases(std::map<std::string, Emit>& all, const Shape& shape) {
  const std::string size = join(shape.sizes(), "x");
  const Shape vector{shape.batch, 1, 1, shape.channels};
  const auto add =
      [&](const std::string& name,
          const std::function<Value(const Builder&, Value x, Value a, Value b)>& emit) {
        all[str(name, " ", size)] = [=](const Builder& net) {
          return emit(net, net.input({"x"}, shape), net.input({"a"}, vector),
                      net.input({"b"}, vector));
        };
      };
  const op::RmsNorm norm{{"weight", {shape.channels}}, 1e-2, true};
  add("rms norm", [](auto& net, auto x, auto, auto) { return net.silu(net.rms_norm(x, 1e-2)); });
  add("scaled rms norm", [=](auto& net, auto x, auto a, auto) { return net.emit(norm, {x, a}); });
  add("modulated rms norm",
      [=](auto& net, auto x, auto a, auto b) { return net.emit(norm, {x, a, b}); });
  add("scaled layer norm",
      [](auto& net, auto x, auto a, auto) { return net.emit(op::AdaLayerNorm{1e-2}, {x, a}); });
  add("modulated layer norm", [](auto& net, auto x, auto a, auto b) {
    return net.emit(op::AdaLayerNorm{1e-2}, {x, a, b});
  });
  add("gate", [=](auto& net, auto x, auto, auto) {
    return net.emit(op::Gate{}, {x, net.input({"y"}, shape)});
  });
  add("gated residual", [=](auto& net, auto x, auto a, auto) {
    return net.add_gated(net.input({"y"}, shape), x, a);
  });
  add("gated product", [=](auto& net, auto x, auto a, auto) {
    return net.add_gated(net.input({"y"}, shape), net.linear(x, shape.channels), a);
  });
  add("swiglu", [](auto& net, auto x, auto, auto) { return net.swiglu(x, 70, "gate", "up"); });
  add("join", [](auto& net, auto x, auto a, auto) { return net.join_tokens(x, a); });
  add("slice", [=](auto& net, auto x, auto, auto) {
    return net.emit(op::Slice{1, 2}, {x}, {shape.batch, 1, shape.pixels() - 1, 3});
  });
  add("transpose", [](auto& net, auto x, auto, auto) { return net.emit(op::Transpose{}, {x}); });
}

std::map<std::string, Emit> transformer_cases() {
  std::map<std::string, Emit> all;
  for (const Shape shape :
       {Shape{1, 1, 2, 6}, Shape{2, 9, 7, 37}, Shape{2, 5, 14, 1096}, Shape{2, 21, 10, 96}})
    add_modulation_cases(all, shape);
  // AMX takes inputs that are a multiple of 32 wide. The deepest of these takes several passes.
  for (const Shape shape : {Shape{1, 1, 3, 32}, Shape{2, 1, 401, 64}, Shape{1, 1, 70, 4128}}) {
    all["wide product " + join(shape.sizes(), "x")] = [=](const Builder& net) {
      return net.activate(net.linear(net.input({"x"}, shape), 600), Activation::Geglu);
    };
  }
  for (const int width : {6, 72, 128}) {
    const Shape queries{2, 1, 70, int64_t{4} * width};
    for (const bool halves : {false, true}) {
      all[str("rotation of ", width, halves ? " by halves" : "")] = [=](const Builder& net) {
        const auto scale = width == 72 ? std::nullopt : std::optional(net.weight("scale", {width}));
        return net.emit(
            op::QkNorm{scale, width, 1e-2, !halves, halves, 3},
            {net.input({"x"}, queries), exact_input(net, {2, 1, 75, int64_t{2} * width})});
      };
    }
    for (const auto& [keys, masks] : {std::pair(33, 1), {33, 70}, {700, 1}, {700, 70}}) {
      all[str("masked attention of ", width, " to ", keys, " by ", masks)] =
          [=](const Builder& net) {
            const Shape context{2, 1, keys, int64_t{masks == 1 ? 4 : 2} * width};
            return net.emit(op::MaskedAttention{4},
                            {net.input({"q"}, queries), net.input({"k"}, context),
                             net.input({"v"}, context), exact_input(net, {2, 1, masks, 1})});
          };
    }
  }
  return all;
}

std::map<std::string, Emit> cases() {
  std::map<std::string, Emit> all = product_cases();
  all.merge(transformer_cases());
  const auto attention = [&](int64_t queries, int64_t keys, int64_t width, bool causal) {
    all[str("attention ", queries, " to ", keys, " of ", width, causal ? " causal" : "")] =
        [=](const Builder& net) {
          const Shape context{2, 1, keys, 3 * width};
          return net.attention(net.input({"q"}, {2, 1, queries, 3 * width}),
                               net.input({"k"}, context), net.input({"v"}, context), {3, causal});
        };
  };
  for (const int64_t keys : {1, 77, 96, 97, 301}) attention(70, keys, 40, false);
  for (const int64_t width : {1, 7, 64, 80, 160}) attention(17, 50, width, false);
  for (const int64_t width : {40, 64, 80, 160}) attention(200, 700, width, false);
  for (const int64_t width : {7, 64}) {
    all[str("attention to stacked projections of ", width)] = [=](const Builder& net) {
      const Value x = net.input({"x"}, {2, 10, 15, 2 * width});
      return net.attention((net / "q").linear(x, 2 * width), (net / "k").linear(x, 2 * width),
                           (net / "v").linear(x, 2 * width), {2});
    };
  }
  for (const int64_t tokens : {77, 201}) attention(tokens, tokens, 16, true);

  for (const Shape shape : {Shape{1, 1, 2, 6}, Shape{2, 9, 7, 30}, Shape{2, 50, 41, 96},
                            Shape{1, 3, 3, 1320}, Shape{1, 23, 25, 600}}) {
    const std::string size = join(shape.sizes(), "x");
    all["group norm " + size] = [=](const Builder& net) {
      return net.silu(net.group_norm(net.input({"x"}, shape), 3, 1e-2));
    };
    all["layer norm " + size] = [=](const Builder& net) {
      return net.layer_norm(net.input({"x"}, shape), 1e-2);
    };
    all["concat " + size] = [=](const Builder& net) {
      return net.concat(net.input({"x"}, shape), net.input({"y"}, shape.with_channels(5)));
    };
    all["concat of equals " + size] = [=](const Builder& net) {
      return net.concat(net.input({"x"}, shape), net.input({"y"}, shape));
    };
  }
  return all;
}

Graph graph_of(const Emit& emit) {
  Graph graph;
  const Builder net(graph);
  net.output("y", emit(net));
  return stack_projections(fuse(graph));
}

/// Checks every case with each of the back end's kernels that can run it.
void verify_cases(const Backend& backend) {
  const Target& target = backend.target();
  for (const auto& [kernel, fault] : backend.faults()) QVERIFY2(fault.empty(), kernel.c_str());
  std::set<std::string> checked;
  for (const auto& [name, emit] : cases()) {
    const Graph graph = graph_of(emit);
    const Node& node = graph.nodes.back();
    KernelTrial trial(graph, node, target);
    for (const std::string& kernel : backend.candidates(node)) {
      const double error = trial.error_of(backend.bind(node, kernel, trial.weights()));
      QVERIFY2(error <= kernel_tolerance(target.precision),
               str(name, " by ", kernel, ": ", error).c_str());
      checked.insert(kernel);
    }
  }
  for (const auto& [kernel, fault] : backend.faults())
    QVERIFY2(checked.contains(kernel), kernel.c_str());
}

class Kernels : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void equal_their_reference_data() {
    QTest::addColumn<int>("set");
    QTest::addColumn<int>("precision");
    for (int index = 0; const cpu::InstructionSet& set : cpu::instruction_sets()) {
      for (const Precision precision : {Precision::Fp32, Precision::Bf16, Precision::Int16}) {
        QTest::newRow(str(set.name, " ", name_of(precision)).c_str())
            << index << static_cast<int>(precision);
      }
      ++index;
    }
  }

  void equal_their_reference() {
    QFETCH(const int, set);
    QFETCH(const int, precision);
    const cpu::InstructionSet& instructions = cpu::instruction_sets()[set];
    if (!instructions.available) QSKIP("This processor cannot run these kernels.");
    verify_cases(cpu::CpuBackend({.precision = static_cast<Precision>(precision)}, instructions));
  }

  /// Equal inputs and equal weights make the largest sum that their norms allow.
  void integer_sums_do_not_overflow() {
    const cpu::CpuBackend backend({.precision = Precision::Int16}, cpu::best_instruction_set());
    for (const Window window : {Window{}, kPointwise}) {
      for (const int64_t channels : {1, 4, 128, 5120}) {
        Graph graph;
        const Builder net(graph);
        net.output("y", net.conv(net.input({"x"}, {1, 9, 9, channels}), 8, window));
        WeightSource source = seeded_weights(graph.weights(), 1);
        for (auto& [name, tensor] : source.tensors) {
          tensor.read = [shape = tensor.shape] { return at::ones(shape); };
        }
        PackedWeights weights(source);
        const std::array inputs{at::ones({1, 9, 9, channels})};
        const auto result = [&](const std::string& kernel) {
          at::Tensor output = at::zeros({1, 9, 9, 8});
          backend.bind(graph.nodes.back(), kernel, weights)({inputs, output, {}});
          return output;
        };
        for (const std::string& kernel : backend.candidates(graph.nodes.back())) {
          QVERIFY2(relative_error(result(kernel), result(kReferenceKernel)) <
                       kernel_tolerance(Precision::Int16),
                   str(kernel, " of ", channels).c_str());
        }
      }
    }
  }

  void equal_their_reference_on_a_gpu_data() {
    QTest::addColumn<QString>("device");
    QTest::addColumn<int>("precision");
    QTest::newRow("simulated Hopper fp16")
        << "simulated Hopper" << static_cast<int>(Precision::Fp16);
    for (const char* device : {"simulated", "cuda"}) {
      for (const Precision precision : {Precision::Fp32, Precision::Bf16, Precision::Fp16}) {
        QTest::newRow(str(device, " ", name_of(precision)).c_str())
            << device << static_cast<int>(precision);
      }
    }
  }

  void equal_their_reference_on_a_gpu() {
    QFETCH(const QString, device);
    QFETCH(const int, precision);
    if (!take_gpu(device)) QSKIP("There is no GPU.");
    const Target target = gpu_target(static_cast<Precision>(precision));
    if (target.precision == Precision::Bf16 && !gpu()->card().has_bf16())
      QSKIP("The card has no bf16.");
    verify_cases(*make_backend(target));
  }

  void every_tiling_of_a_product_is_right_on_hopper() {
    if (!take_gpu("cuda") || gpu()->card().capability != 90) QSKIP("There is no Hopper GPU.");
    for (const Precision precision : {Precision::Fp16, Precision::Bf16}) {
      const Target target = gpu_target(precision);
      for (const auto& [name, emit] : product_cases()) {
        const Graph graph = graph_of(emit);
        const Node& node = graph.nodes.back();
        const auto& conv = std::get<op::Conv>(node.op);
        if (!cuda::hopper::can_convolve(conv)) continue;
        KernelTrial trial(graph, node, target);
        const cuda::Binding binding{*gpu(), tensor_options(target).dtype().toScalarType(),
                                    trial.weights()};
        for (const auto& tiling :
             cuda::hopper::rank_tilings(conv, node.shape, gpu()->card().multiprocessors)) {
          const double error = trial.error_of(cuda::hopper_conv_kernel(conv, tiling, binding));
          QVERIFY2(error <= kernel_tolerance(precision),
                   str(name, " by tile ", tiling.tile, " in ", tiling.splits, ": ", error).c_str());
        }
      }
    }
  }

  void an_unknown_name_is_an_error() {
    take_gpu("simulated");
    const Graph graph = trial_graph();
    for (const Target& target : {Target(), Target{.eager = true}, gpu_target()}) {
      const auto backend = make_backend(target);
      PackedWeights weights(seeded_weights(graph.weights(), 1));
      for (const Node& node : graph.nodes) {
        // A misspelt name, a parameter that is not offered, and another op's kernel.
        for (const char* name :
             {"dirct", "direct/7", "cublaslt/9", node.as<op::Concat>() ? "layer_norm" : "concat"}) {
          VERIFY_CONTAINS(refusal([&] { backend->bind(node, name, weights); }),
                          str("no kernel ", name, " for the op ", node.info().name).c_str());
        }
      }
    }
  }

  void a_wrong_kernel_is_left_out() {
    cpu::RoutineTables routines = cpu::kPortableRoutines;
    routines.fp32.layer_norm = [](const cpu::Rows& rows, const float* scale, const float* bias,
                                  float) {
      cpu::kPortableRoutines.fp32.layer_norm(rows, scale, bias, 0.1F);
    };
    const cpu::CpuBackend backend({}, {"faulty", &routines, true});
    for (const Node& node : trial_graph().nodes) {
      if (node.as<op::Input>()) continue;
      QCOMPARE(backend.choose(node) == kReferenceKernel,
               node.as<op::LayerNorm>() || node.as<op::AdaLayerNorm>());
    }
  }
};

const Registered<Kernels> kernels_suite;

}  // namespace
}  // namespace overpaint

#include "kernels_test.moc"
