#include "backend/cpu/cpu_backend.h"
#include "backend/kernel_check.h"
#include "base/strings.h"
#include "graph/builder.h"
#include "graph/rewrites.h"
#include "suites.h"

namespace overpaint {
namespace {

using Emit = std::function<Value(const Builder&)>;

/// Sizes on both sides of each tile, panel and block boundary.
std::map<std::string, Emit> cases() {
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
  conv({2, 9, 8, 12}, 12, {.stride = 2});
  conv({1, 8, 10, 12}, 12, {.stride = 2, .padding_before = 0});
  conv({2, 1, 77, 2050}, 96, kPointwise);

  for (const Activation activation :
       {Activation::Silu, Activation::Gelu, Activation::QuickGelu, Activation::Geglu}) {
    all[str("activation ", static_cast<int>(activation))] = [=](const Builder& net) {
      return net.activate(net.linear(net.input({"x"}, {2, 3, 5, 24}), 150), activation);
    };
  }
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
  all["upsampling"] = [](const Builder& net) {
    return net.conv(net.upsample(net.input({"x"}, {2, 11, 13, 10}), 22, 26), 70);
  };

  const auto attention = [&](int64_t queries, int64_t keys, int64_t width, bool causal) {
    all[str("attention ", queries, " to ", keys, " of ", width, causal ? " causal" : "")] =
        [=](const Builder& net) {
          const Shape context{2, 1, keys, 3 * width};
          return net.attention(net.input({"q"}, {2, 1, queries, 3 * width}),
                               net.input({"k"}, context), net.input({"v"}, context), {3, causal});
        };
  };
  for (const int64_t keys : {1, 77, 96, 97, 301}) attention(70, keys, 40, false);
  for (const int64_t width : {1, 7, 64, 160}) attention(17, 50, width, false);
  for (const int64_t tokens : {77, 201}) attention(tokens, tokens, 16, true);

  for (const Shape shape : {Shape{1, 1, 2, 6}, Shape{2, 9, 7, 30}, Shape{2, 50, 41, 96}}) {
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
  }
  return all;
}

class Kernels : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void equal_their_reference_data() {
    QTest::addColumn<int>("set");
    QTest::addColumn<bool>("bf16");
    for (int index = 0; const cpu::InstructionSet& set : cpu::instruction_sets()) {
      QTest::newRow(str(set.name, " fp32").c_str()) << index << false;
      QTest::newRow(str(set.name, " bf16").c_str()) << index++ << true;
    }
  }

  void equal_their_reference() {
    QFETCH(const int, set);
    QFETCH(const bool, bf16);
    const cpu::InstructionSet& instructions = cpu::instruction_sets()[set];
    if (!instructions.available) QSKIP("This processor cannot run these kernels.");
    const Target target{.precision = bf16 ? Precision::Bf16 : Precision::Fp32};
    const cpu::CpuBackend backend(target, instructions);
    for (const auto& [name, emit] : cases()) {
      Graph graph;
      const Builder net(graph);
      net.output("y", emit(net));
      graph = fuse(graph);
      const Node& node = graph.nodes.back();
      QVERIFY2(backend.choose(node) != kReferenceKernel, name.c_str());
      const std::string kernel = name.starts_with("winograd") ? "winograd" : backend.choose(node);
      const double error = kernel_error(graph, node, target, [&](PackedWeights& weights) {
        return backend.bind(node, kernel, weights);
      });
      QVERIFY2(error <= kernel_tolerance(target.precision), str(name, ": ", error).c_str());
    }
  }

  void a_wrong_one_is_left_out() {
    cpu::RoutineTables routines = cpu::kPortableRoutines;
    routines.fp32.layer_norm = [](const cpu::Rows& rows, const float* scale, const float* bias,
                                  float) {
      cpu::kPortableRoutines.fp32.layer_norm(rows, scale, bias, 0.1F);
    };
    const cpu::CpuBackend backend({}, {"faulty", &routines, true});
    for (const Node& node : trial_graph().nodes) {
      if (node.as<op::Input>()) continue;
      QCOMPARE(backend.choose(node) == kReferenceKernel, node.as<op::LayerNorm>() != nullptr);
    }
  }
};

const Registered<Kernels> kernels_suite;

}  // namespace
}  // namespace overpaint

#include "kernels_test.moc"
