#include <ATen/ops/randn.h>
#include <rapidcheck.h>

#include <deque>

#include "backend/kernel_check.h"
#include "base/errors.h"
#include "devices.h"
#include "graph/builder.h"
#include "runtime/arena_layout.h"
#include "runtime/component.h"
#include "suites.h"

namespace overpaint {
namespace {

constexpr Shape kTokens{1, 1, 5, 8};

Graph cross_attention() {
  Graph graph;
  const Builder net(graph);
  const Value context =
      (net / "k").linear(net.input({.name = "context", .constant = true}, kTokens), 8);
  const Value x = (net / "q").linear(net.input({"x"}, kTokens), 8);
  net.output("y", net.add((net / "out").linear(net.attention(x, context, context, {}), 8), x));
  return graph;
}

/// Needs a larger arena than the cross-attention, and has a hoisted value among its outputs.
Graph wide_perceptron() {
  Graph graph;
  const Builder net(graph);
  const Value hint =
      (net / "hint").linear(net.input({.name = "context", .constant = true}, kTokens), 8);
  const Value hidden = (net / "up").linear(net.add(net.input({"x"}, kTokens), hint), 8192);
  net.output("y", (net / "down").linear(net.silu(hidden), 8));
  net.output("hint", hint);
  return graph;
}

/// Two networks on one arena. In each step, the second takes the first's output.
struct Chain {
  Chain(const Target& target, const std::array<Graph, 2>& graphs) : backend(make_backend(target)) {
    for (const Graph& graph : graphs) {
      weights.emplace_back(seeded_weights(graph.weights(), 0), target.device);
      networks.emplace_back(std::make_shared<Plan>(compile(graph, *backend)), *backend,
                            weights.back(), arena, std::stop_token());
    }
  }

  std::array<Tensors, 2> step(const at::Tensor& x, const at::Tensor& context) {
    const Tensors first = networks[0].queue({{"x", x}, {"context", context}}, {});
    return {first, networks[1].queue({{"x", first.at("y")}, {"context", context}}, {})};
  }

  std::unique_ptr<Backend> backend;
  Arena arena;
  std::deque<PackedWeights> weights;
  std::deque<Network> networks;
};

/// The cross-attention, ready to run.
struct Bound {
  Target target;
  Arena arena = {};
  std::unique_ptr<Backend> backend = make_backend(target);
  Component component{seeded_weights(cross_attention().weights(), 0), target};
  std::shared_ptr<Network> network = component.bind(
      std::make_shared<Plan>(compile(cross_attention(), *backend)), *backend, arena, {});
};

class Plans : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void values_in_use_together_never_share_memory() {
    QVERIFY(rc::check([](const std::vector<std::array<uint8_t, 3>>& drawn) {
      std::vector<Lifetime> values;
      values.reserve(drawn.size());
      for (const auto& [size, first, span] : drawn) {
        values.push_back({int64_t{size} * 100 + 1, first, size_t{first} + span / 4});
      }
      const ArenaLayout layout = lay_out_arena(values);
      for (size_t a = 0; a < values.size(); ++a) {
        RC_ASSERT(layout.offsets[a] + values[a].bytes <= layout.bytes);
        for (size_t b = 0; b < a; ++b) {
          RC_ASSERT(values[a].last < values[b].first || values[b].last < values[a].first ||
                    layout.offsets[a] + values[a].bytes <= layout.offsets[b] ||
                    layout.offsets[b] + values[b].bytes <= layout.offsets[a]);
        }
      }
    }));
  }

  void a_chain_needs_room_for_two_values() {
    const std::vector<Lifetime> chain{{1024, 0, 1}, {1024, 1, 2}, {1024, 2, 3}, {1024, 3, 4}};
    QCOMPARE(lay_out_arena(chain).bytes, 2048);
  }

  void a_dense_block_writes_into_one_buffer() {
    Graph graph;
    const Builder net(graph);
    const Value x = (net / "first").conv(net.input({"x"}, {2, 70, 130, 3}), 64);
    Value features = x;
    for (size_t index = 0; index < 2; ++index)
      features = net.concat(features,
                            net.activate((net / index).conv(features, 32), Activation::LeakyRelu));
    net.output("y", net.add((net / "last").conv(features, 64), x));

    const Tensors inputs{{"x", at::randn({2, 70, 130, 3})}};
    const auto run = [&](const Target& target) {
      const std::unique_ptr<Backend> backend = make_backend(target);
      PackedWeights weights(seeded_weights(graph.weights(), 0));
      Arena arena;
      const auto plan = std::make_shared<Plan>(compile(graph, *backend));
      return std::pair(Network(plan, *backend, weights, arena, {}).run(inputs, {}).at("y"),
                       std::ranges::count(plan->entries, 128, &Plan::Entry::pixel_stride));
    };
    const at::Tensor expected = run({.eager = true}).first;
    for (const Precision precision : {Precision::Fp32, Precision::Int16, Precision::Bf16}) {
      const auto [actual, sharers] = run({.precision = precision});
      QCOMPARE(sharers, 5);
      QVERIFY(relative_error(actual, expected) < 2 * kernel_tolerance(precision));
    }
  }

  void hoisted_work_follows_its_input_data() {
    QTest::addColumn<QString>("device");
    for (const char* device : {"cpu", "simulated", "cuda"}) QTest::newRow(device) << device;
  }

  void hoisted_work_follows_its_input() {
    QFETCH(const QString, device);
    if (device != "cpu" && !take_gpu(device)) QSKIP("There is no GPU.");
    Bound compiled{device == "cpu" ? Target() : gpu_target()};
    Bound eager{{.eager = true}};
    Network& network = *compiled.network;
    QCOMPARE(std::ranges::count(network.plan().entries, true, &Plan::Entry::hoisted), 2);

    Tensors inputs;
    for (int run = 0; run < 6; ++run) {
      if (run == 3) compiled.arena.release();
      if (run % 2 == 0) inputs["context"] = at::randn(kTokens.sizes());
      inputs["x"] = at::randn(kTokens.sizes());
      const at::Tensor expected = eager.network->run(inputs, {})["y"];
      QVERIFY(relative_error(network.run(inputs, {})["y"], expected) < 1e-5);
    }
  }

  void a_step_is_recorded_once_for_each_arena() {
    take_gpu("simulated");
    simulated::counts() = {};
    Bound compiled{gpu_target()};
    const auto step = [&] {
      compiled.network->run(
          {{"context", at::randn(kTokens.sizes())}, {"x", at::randn(kTokens.sizes())}}, {});
    };
    for (int run = 0; run < 4; ++run) step();
    QCOMPARE(simulated::counts().recordings, 1);
    QCOMPARE(simulated::counts().replays, 4);
    const at::Tensor old_arena = compiled.arena.reserve(0, at::kFloat);
    compiled.arena.reserve(kMebibyte, at::kFloat);
    step();
    QCOMPARE(simulated::counts().recordings, 2);
  }

  void two_plans_that_take_turns_are_each_recorded_once() {
    take_gpu("simulated");
    simulated::counts() = {};
    Bound compiled{gpu_target()};
    const auto plan = [&] { return std::make_shared<Plan>(compiled.network->plan()); };
    const std::array plans{plan(), plan()};
    for (int turn = 0; turn < 6; ++turn) {
      compiled.component.bind(plans.at(turn % 2), *compiled.backend, compiled.arena, {})
          ->run({{"context", at::randn(kTokens.sizes())}, {"x", at::randn(kTokens.sizes())}}, {});
    }
    QCOMPARE(simulated::counts().recordings, 2);
  }

  void two_networks_take_turns_on_one_arena_data() {
    QTest::addColumn<QString>("device");
    QTest::addColumn<bool>("larger_first");
    for (const char* device : {"cpu", "simulated", "cuda"}) {
      QTest::addRow("%s, larger first", device) << device << true;
      QTest::addRow("%s, smaller first", device) << device << false;
    }
  }

  void two_networks_take_turns_on_one_arena() {
    QFETCH(const QString, device);
    QFETCH(const bool, larger_first);
    if (device != "cpu" && !take_gpu(device)) QSKIP("There is no GPU.");
    std::array graphs{cross_attention(), wide_perceptron()};
    if (larger_first) std::ranges::reverse(graphs);
    Chain compiled(device == "cpu" ? Target() : gpu_target(), graphs);
    Chain eager({.eager = true}, graphs);
    QCOMPARE(compiled.networks[0].plan().arena_bytes > compiled.networks[1].plan().arena_bytes,
             larger_first);

    simulated::counts() = {};
    std::vector<std::pair<Tensors, Tensors>> results;
    at::Tensor context;
    for (int step = 0; step < 6; ++step) {
      if (step % 3 == 0) context = at::randn(kTokens.sizes());
      const at::Tensor x = at::randn(kTokens.sizes());
      const auto actual = compiled.step(x, context);
      const auto expected = eager.step(x, context);
      results.insert(results.end(), {{actual[0], expected[0]}, {actual[1], expected[1]}});
    }
    // The outputs are compared last, to show that later runs have not overwritten them.
    for (const auto& [actual, expected] : results) {
      for (const auto& [name, output] : expected) {
        QVERIFY2(relative_error(actual.at(name), output) < 1e-5, name.c_str());
      }
    }
    QVERIFY(compiled.backend->fallbacks().empty());
    // The smaller network is captured again if the larger one then grows the arena.
    if (device == "simulated") QCOMPARE(simulated::counts().recordings, larger_first ? 2 : 3);
  }

  void a_cancelled_run_leaves_the_network_usable() {
    Bound compiled{{}};
    Network& network = *compiled.network;
    const Tensors inputs{{"context", at::randn(kTokens.sizes())},
                         {"x", at::randn(kTokens.sizes())}};
    const at::Tensor before = network.run(inputs, {})["y"];
    const std::stop_source stop;
    stop.request_stop();
    QVERIFY_THROWS_EXCEPTION(Cancelled, network.run(inputs, stop.get_token()));
    QVERIFY(network.run(inputs, {})["y"].equal(before));
  }
};

const Registered<Plans> runtime_suite;

}  // namespace
}  // namespace overpaint

#include "runtime_test.moc"
