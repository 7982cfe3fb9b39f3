#include "parsers.h"

#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "backend/kernel_check.h"
#include "base/bytes.h"
#include "base/numbers.h"
#include "batch/batch.h"
#include "runtime/component.h"
#include "suites.h"
#include "weights/pickle.h"

namespace overpaint {
namespace {

using namespace std::string_literals;

std::string with_length(const std::string& header) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), 8) + header;
}

Json entry(const std::string& type, const Sizes& shape, int begin, int end) {
  return {{"dtype", type}, {"shape", shape}, {"data_offsets", {begin, end}}};
}

/// {"w": a 2x3 view, transposed, of storage "0"}, as torch.save pickles it.
std::string small_pickle() {
  return "\x80\x02}q\0X\1\0\0\0wctorch._utils\n_rebuild_tensor_v2\nq\1((X\7\0\0\0storagectorch\n"
         "HalfStorage\nX\1\0\0\0"
         "0X\3\0\0\0cpuK\6tQK\0K\2K\3\x86K\1K\2\x86\x89}tRs."s;
}

/// A few bytes changed, dropped or repeated.
std::string damaged(std::string bytes) {
  for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits) {
    const auto at = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, bytes.size()));
    const auto byte =
        static_cast<char>(*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint8_t>()));
    bytes.replace(at, *rc::gen::element(0, 1, 1, 1), *rc::gen::element(1, 1, 0), byte);
  }
  return bytes;
}

/// Written by the first release, and to be read by every later one.
SavedGraph stored_graph() {
  return SavedGraph::read(fs::path(QFINDTESTDATA("format_1.graph").toStdString()));
}

Json stored_body() {
  const std::string bytes = stored_graph().bytes();
  return Json::parse(bytes.substr(bytes.find('\n')));
}

Tensors run(const SavedGraph& saved, const Target& target) {
  Observer observer;
  Arena arena;
  const auto backend = make_backend(target);
  Tensors inputs;
  for (const Node& node : saved.graph.nodes) {
    const auto* input = node.as<op::Input>();
    if (input)
      inputs[input->name] = seeded_weights({{"x", node.shape.sizes()}}, 0).tensors["x"].read();
  }
  Component component(seeded_weights(saved.graph.weights(), 0), target);
  return component
      .bind(std::make_shared<Plan>(saved.restore(*backend, observer)), *backend, arena, {})
      ->run(inputs, {});
}

class Parsers : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void a_frozen_batch_needs_its_output_pattern() {
    for (const char* settings : {"{}", R"({"output": 1})", "[]"}) {
      const std::string frozen = str(R"({"version": 1, "name": "p", "axes": [], "output_root": "/",
          "picture_root": "/", "settings": )",
                                     settings, "}");
      VERIFY_CONTAINS(refusal([&] { Batch::thaw(Config::parse(frozen, "a batch")); }), "settings");
    }
  }

  void damaged_safetensors_are_refused_or_sound() {
    const Json header{{"a", entry("F16", {2, 3}, 0, 12)},
                      {"__metadata__", {{"k", "v"}}},
                      {"b", entry("U8", {0}, 12, 12)}};
    const std::string file = with_length(header.dump()) + std::string(12, 'x');
    QVERIFY(parsers::safetensors(file));
    QVERIFY(rc::check([&] { parsers::safetensors(damaged(file)); }));
    for (size_t size = 0; size < file.size(); ++size)
      QVERIFY(!parsers::safetensors(file.substr(0, size)));
  }

  void damaged_gguf_files_are_refused_or_sound() {
    const auto text = [](const std::string& value) {
      return little_endian<8>(value.size()) + value;
    };
    std::string file = "GGUF" + little_endian<4>(3) + little_endian<8>(1) + little_endian<8>(1);
    // The key is an array of two int32, and the tensor one row of Q8_0.
    file += text("comfy.gguf.orig_shape.a") + little_endian<4>(9) + little_endian<4>(5) +
            little_endian<8>(2) + little_endian<4>(4) + little_endian<4>(8);
    file += text("a") + little_endian<4>(1) + little_endian<8>(32) + little_endian<4>(8) +
            little_endian<8>(0);
    file.resize(round_up(std::ssize(file), 32) + 34, 'x');
    QVERIFY(parsers::gguf(file));
    QVERIFY(rc::check([&] { parsers::gguf(damaged(file)); }));
    for (size_t size = 0; size < file.size(); ++size) QVERIFY(!parsers::gguf(file.substr(0, size)));
  }

  void too_many_tensors_are_refused() {
    nlohmann::json header;
    for (size_t index = 0; index <= kMaxTensors; ++index)
      header[std::to_string(index)] = entry("U8", {0}, 0, 0);
    QVERIFY(!parsers::safetensors(with_length(header.dump())));
  }

  void damaged_pickles_are_refused_or_sound() {
    const PickledTensor tensor =
        find_pickled_tensors(pickle::read(small_pickle(), ""), "").tensors.at("w");
    QCOMPARE(tensor.strides, Sizes({1, 2}));
    QCOMPARE(tensor.span, 6);
    QVERIFY(rc::check([] { parsers::pickle(damaged(small_pickle())); }));
    QVERIFY(rc::check([](const std::string& bytes) { parsers::pickle(bytes); }));
  }

  void a_deep_pickle_is_refused_and_a_circular_one_ends() {
    const auto read = [](const std::string& bytes) {
      return refusal([&] { find_pickled_tensors(pickle::read(bytes, "x"), "x"); });
    };
    VERIFY_CONTAINS(read(std::string(100000, '(')), "deeper than the limit of 64");
    std::string nested;
    for (int depth = 0; depth < 100000; ++depth) nested += "}U\1k";
    VERIFY_CONTAINS(read(nested + "N" + std::string(100000, 's') + "."),
                    "deeper than the limit of 64");
    VERIFY_CONTAINS(read("}q\1U\1kh\1s."), "nothing was thrown");
  }

  void any_prompt_is_read() {
    const auto pieces =
        rc::gen::element<std::string>("(", ")", "[", "]", ":", "1.5", ".", "\\", " BREAK ", "a",
                                      "é", "<lora:", ">", "|", "#", "\n", "-", "99999", "\xFF");
    QVERIFY(rc::check([&] { parsers::prompt(join(*rc::gen::container<Texts>(pieces), "")); }));
    parsers::prompt(std::string(20000, '(') + "a");
  }

  void escaped_text_is_read_literally() {
    QVERIFY(rc::check([] {
      const auto text =
          *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf("()[]\\: a1."s)));
      std::string escaped;
      for (const char letter : text)
        escaped += contains("()[]\\", {&letter, 1}) ? "\\"s + letter : ""s + letter;
      RC_ASSERT(parse_prompt(escaped).phrases == std::vector<Phrase>{{text}});
    }));
  }

  void a_graph_of_format_1_runs() {
    const SavedGraph saved = stored_graph();
    QVERIFY(relative_error(run(saved, {}).at("prediction"),
                           run(saved, {.eager = true}).at("prediction")) < 1e-4);
  }

  void a_graph_with_any_value_changed_is_refused_or_runs_rightly() {
    const Json body = stored_body();
    const Json leaves = body.flatten();
    const std::vector<Json> values{0,    1,     2,       3,       5,     16,       -1,        1e9,
                                   true, false, nullptr, "geglu", "add", "concat", "winograd"};
    int accepted = 0;
    QVERIFY(rc::check([&] {
      const auto at =
          *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<ptrdiff_t>(0, std::ssize(leaves)));
      Json changed = body;
      changed[Json::json_pointer(std::next(leaves.begin(), at).key())] =
          values[*rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, values.size()))];
      const auto saved = parsers::graph(changed.dump());
      if (!saved) return;
      ++accepted;
      try {
        const Tensors expected = run(*saved, {.eager = true});
        for (const auto& [name, actual] : run(*saved, {})) {
          RC_ASSERT(!expected.at(name).isfinite().all().item<bool>() ||
                    relative_error(actual, expected.at(name)) < 1e-3);
        }
      } catch (const InputError& error) {
        RC_ASSERT(contains(error.what(), "has the shape"));  // Two weights now have one name.
      }
    }));
    QVERIFY(accepted > 10);
  }

  void a_damaged_graph_fails_its_checksum() {
    const std::string bytes = stored_graph().bytes();
    QVERIFY(rc::check([&] {
      const std::string changed = damaged(bytes);
      RC_PRE(changed != bytes);
      RC_ASSERT_THROWS_AS(SavedGraph::parse(changed, "x"), InputError);
    }));
  }
};

const Registered<Parsers> parsers_suite;

}  // namespace
}  // namespace overpaint

#include "parsers_test.moc"
