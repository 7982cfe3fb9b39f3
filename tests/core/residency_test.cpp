#include "runtime/residency.h"

#include "devices.h"
#include "graph/builder.h"
#include "simulated/card.h"
#include "suites.h"

namespace overpaint {
namespace {

constexpr int64_t kWeightBytes = 4'000'000;

/// Components a, b and c of 4 MB each, on the simulated card.
class Three {
 public:
  Three() {
    Graph graph;
    const Builder net(graph);
    net.output("y", net.linear(net.input({"x"}, {.channels = 1000}), 1000, Bias::Without));
    weights = seeded_weights(graph.weights(), 0);
    plan_ = std::make_shared<Plan>(compile(graph, residency.backend(target)));
    declare();
  }

  void declare() {
    residency.declare(
        {{"a", "a", weights, target}, {"b", "b", weights, target}, {"c", "c", weights, target}});
  }

  Lease lease(const std::string& name) { return residency.bind(name, plan_, {}); }

  at::Tensor use(const std::string& name) {
    const at::Tensor x = seeded_weights({{"x", {1, 1, 1, 1000}}}, 0).tensors["x"].read();
    return lease(name)->run({{"x", x}}, {}).at("y");
  }

  QString states() const {
    QStringList all;
    for (const auto& component : residency.status().components)
      all.append(QString::fromStdString(component.state));
    return all.join(' ');
  }

  MemorySpace host{16 * kGibibyte, 12 * kGibibyte};
  Residency residency{[] {}, [this] { return host; }};
  Target target{.device = Device::Cuda};
  WeightSource weights;

 private:
  std::shared_ptr<const Plan> plan_;
};

class Residencies : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { take_gpu("simulated"); }

  void cleanup() {
    qunsetenv("SIMULATED_OTHERS");
    QCOMPARE(simulated::our_bytes().load(), 0);
  }

  void a_component_passes_through_all_three_states() {
    Three three;
    QCOMPARE(three.states(), "offline offline offline");
    const at::Tensor first = three.use("b");
    QCOMPARE(three.states(), "offline device offline");
    QCOMPARE(simulated::our_bytes().load(), kWeightBytes);

    three.residency.unload("b", "asked");
    QCOMPARE(three.states(), "offline host offline");
    QCOMPARE(simulated::our_bytes().load(), 0);
    three.weights.tensors["weight"].read = {};  // From the host it returns without its file.
    three.declare();
    QVERIFY(three.use("b").equal(first));
    three.residency.unload("b", "asked");
    three.residency.unload("b", "asked");
    QCOMPARE(three.states(), "offline offline offline");
  }

  void it_is_dropped_when_under_half_of_the_host_is_available() {
    Three three;
    three.use("a");
    three.host.available = three.host.total / 2 - 1;
    three.residency.unload("a", "Asked");
    QCOMPARE(three.states(), "offline offline offline");
    QCOMPARE(three.residency.component("a").reason(), "Asked; host memory was short");
  }

  void the_least_recently_used_unpinned_one_leaves() {
    Three three;
    three.residency.set_limit(2 * kWeightBytes + 100'000);
    for (const char* name : {"a", "b", "a", "c"}) three.use(name);
    QCOMPARE(three.states(), "device host device");
    QCOMPARE(three.residency.component("b").reason(), "Made room for the c");
    three.residency.component("a").pinned = true;
    three.use("b");
    QCOMPARE(three.states(), "device device host");

    three.residency.component("b").pinned = true;
    VERIFY_CONTAINS(refusal([&] { three.use("c"); }), "needs 4 MB beside 8 MB that are pinned");
    three.residency.component("a").pinned = false;
    three.residency.set_limit(kWeightBytes);
    QCOMPARE(three.states(), "host device host");
  }

  void leased_components_stay_until_their_leases_end() {
    Three three;
    three.residency.set_limit(2 * kWeightBytes + 100'000);
    {
      const Lease oldest = three.lease("a");
      for (const char* name : {"b", "c"}) three.use(name);
      QCOMPARE(three.states(), "device host device");

      const Lease second = three.lease("c");
      VERIFY_CONTAINS(refusal([&] { three.use("b"); }), "needs 4 MB beside 8 MB");
      three.residency.unload_unused(0, "Idle");
      QCOMPARE(three.states(), "device host device");
    }
    three.use("b");
    QCOMPARE(three.states(), "host device device");
  }

  void a_card_that_others_fill_counts_as_a_limit() {
    qputenv("SIMULATED_OTHERS",
            QByteArray::number(qint64{simulated::kCardBytes - 512 * kMebibyte - 9'000'000}));
    Three three;
    for (const char* name : {"a", "b", "c"}) three.use(name);
    QCOMPARE(three.states(), "host device device");
  }

  void a_load_that_fails_leaves_nothing_behind() {
    Three three;
    qputenv("SIMULATED_OTHERS", QByteArray::number(qint64{simulated::kCardBytes - 1000}));
    VERIFY_CONTAINS(refusal([&] { three.use("a"); }), "is full");
    QCOMPARE(three.states(), "offline offline offline");
  }

  void new_values_are_repacked_in_place_and_a_new_precision_reloads() {
    Three three;
    const at::Tensor first = three.use("a");
    StoredTensor& weight = three.weights.tensors["weight"];
    weight.read = [read = weight.read] { return read().mul(2); };
    ++weight.version;
    three.declare();
    QCOMPARE(three.states(), "device offline offline");
    QVERIFY(three.use("a").equal(first.mul(2)));
    three.target.precision = Precision::Bf16;
    three.declare();
    QCOMPARE(three.states(), "offline offline offline");
  }
};

const Registered<Residencies> residency_suite;

}  // namespace
}  // namespace overpaint

#include "residency_test.moc"
