// What follows from an op's declaration: its shape rule, its weights, and its form in files.
#include <nlohmann/json.hpp>

#include "backend/kernel_check.h"
#include "base/errors.h"
#include "graph/builder.h"
#include "graph/graph_json.h"
#include "suites.h"

namespace overpaint {
namespace {

Graph graph_in(const Json& json) { return graph_from_json(Config::parse(json.dump(), "test")); }

Graph embedding_graph() {
  Graph graph;
  const Builder net(graph);
  const Value ids = net.input({.name = "ids", .exact = true}, {.width = 5});
  net.output("y", net.embed(ids, net.input({"vectors"}, {.width = 5, .channels = 8}), 100));
  return graph;
}

class Ops : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void the_builder_names_the_block_and_the_fault() {
    Graph graph;
    const Builder net = Builder(graph) / "block";
    const Value x = net.input({"x"}, {1, 1, 4, 10});
    const Value y = net.input({"y"}, {1, 1, 5, 10});
    VERIFY_CONTAINS(refusal([&] { net.group_norm(x, 3, 1e-5); }),
                    "10 channels into 3 groups in block");
    VERIFY_CONTAINS(refusal([&] { net.add(x, y); }), "adds values of different shapes in block");
    VERIFY_CONTAINS(refusal([&] { net.attention(x, x, y, {}); }), "do not fit each other");
    VERIFY_CONTAINS(refusal([&] { net.conv(x, 8, {.kernel = 5}); }), "unsupported kernel size");
    VERIFY_CONTAINS(refusal([&] { net.conv(x, 8, {.stride = 2, .padding_before = 0}); }),
                    "The picture is too small for block.");
    VERIFY_CONTAINS(refusal([&] { net.sinusoid(x, {.width = 4}); }), "exact and ordinary inputs");
    VERIFY_CONTAINS(refusal([&] { net.emit(op::Add{}, {x}); }), "wrong number of inputs");
    QCOMPARE(graph.nodes.size(), 2);
  }

  void a_file_is_held_to_the_same_rules() {
    const Json sound = graph_to_json(trial_graph());
    QVERIFY(graph_to_json(graph_in(sound)) == sound);
    for (size_t id = 0; id < sound["nodes"].size(); ++id) {
      if (sound["nodes"][id]["op"] == "input") continue;
      for (const auto& [key, value] : {std::pair("inputs", Json::array()),
                                       {"inputs", {0, 0, 0, 0}},
                                       {"shape", {2, 5, 7, 999}}}) {
        Json changed = sound;
        changed["nodes"][id][key] = value;
        VERIFY_CONTAINS(refusal([&] { graph_in(changed); }), "do not give the shape");
      }
    }
  }

  void a_file_may_not_give_a_norm_a_bad_epsilon_or_stacked_weights() {
    const Json sound = graph_to_json(trial_graph());
    QVERIFY(sound["nodes"][2]["op"] == "group_norm");
    for (const char* patch : {R"({"epsilon": 0})", R"({"scale": {"parts": ["a", "b"]}})"}) {
      Json changed = sound;
      changed["nodes"][2].merge_patch(Json::parse(patch));
      VERIFY_CONTAINS(refusal([&] { graph_in(changed); }), "do not give the shape");
    }
  }

  void an_unsaved_op_has_weights_but_no_form_in_files() {
    const Graph graph = embedding_graph();
    QCOMPARE(graph.weights().size(), 2);
    // Embedding caches are stamped with a hash of this JSON, so it must not gain fields.
    const Json json = graph_to_json(graph);
    QCOMPARE(json["nodes"][2].dump(),
             R"({"block":"","inputs":[0,1],"op":"embed","shape":[1,1,5,8]})");
    VERIFY_CONTAINS(refusal([&] { graph_in(json); }), "a graph file may not hold");
  }
};

const Registered<Ops> ops_suite;

}  // namespace
}  // namespace overpaint

#include "graph_test.moc"
