#include <cmath>
#include <fstream>

#include "protocol/reply_json.h"
#include "suites.h"

namespace overpaint {
namespace {

template <class Reply>
Json read_and_write(const Json& body) {
  return done_message(1, read_reply<Reply>({"done", 1, body, {make_blob("")}})).body;
}

/// Each line of the file is the kind of a job, and the body that the first release answered with.
std::multimap<std::string, Json> released_replies() {
  std::multimap<std::string, Json> bodies;
  std::ifstream file(QFINDTESTDATA("released_replies.jsonl").toStdString());
  for (std::string line; std::getline(file, line);) {
    const Json pair = Json::parse(line);
    bodies.emplace(pair[0], pair[1]);
  }
  return bodies;
}

class Replies : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void the_released_engines_replies_are_read_and_written_back_unchanged() {
    const std::map<std::string, Json (*)(const Json&)> types{
        {"hello", read_and_write<reply::Hello>},
        {"failed", read_and_write<reply::Failed>},
        {"catalogue", read_and_write<reply::Catalogue>},
        {"describe", read_and_write<reply::Description>},
        {"generate", read_and_write<reply::Generation>},
        {"read_prompts", read_and_write<reply::ParsedPrompts>},
        {"status", read_and_write<reply::Status>},
        {"library", read_and_write<reply::Library>},
        {"pull", read_and_write<reply::Pull>},
        {"save_graphs", read_and_write<reply::Graphs>},
        {"embed", read_and_write<reply::Embedding>},
        {"tune", read_and_write<reply::Tuning>},
        {"train", read_and_write<reply::Training>}};
    const auto bodies = released_replies();
    for (const auto& [kind, convert] : types) QVERIFY2(bodies.contains(kind), kind.c_str());
    for (const auto& [kind, body] : bodies) {
      QCOMPARE(QString(json_text(types.at(kind)(body)).c_str()), json_text(body).c_str());
    }
  }

  void what_a_newer_engine_adds_is_ignored() {
    const Json known = released_replies().find("describe")->second;
    Json newer = known;
    newer["colour"] = "red";
    newer["defaults"]["no-such-setting"] = 3;
    QVERIFY(read_and_write<reply::Description>(newer) == known);
  }

  void a_loss_that_is_not_a_number_is_still_read() {
    const reply::Training diverged{.result = reply::Training::Result{.held_out_loss = NAN}};
    const Message sent{"done", 1, Json::parse(json_text(diverged))};
    QVERIFY(std::isnan(read_reply<reply::Training>(sent).result.value().held_out_loss));
  }

  void a_malformed_reply_is_refused_by_the_name_of_its_field() {
    const Json good = released_replies().find("generate")->second;
    const auto refusal_of = [](const Json& body) {
      return refusal([&] { read_and_write<reply::Generation>(body); });
    };
    Json bad = good;
    bad["stages"]["decode"]["seconds"] = "soon";
    QCOMPARE(refusal_of(bad),
             "The engine's reply is malformed. Its field \"seconds\" is of the wrong type.");
    bad = good;
    bad.erase("graphs");
    VERIFY_CONTAINS(refusal_of(bad), "\"graphs\" is missing");
    bad = good;
    bad["settings"]["steps"] = -1;
    VERIFY_CONTAINS(refusal_of(bad), "steps");
    VERIFY_CONTAINS(refusal_of(Json::array({1})), "\"settings\" is missing");
    VERIFY_CONTAINS(refusal([&] { read_reply<reply::Generation>({"done", 1, good}); }),
                    "no attachment");
  }
};

const Registered<Replies> replies_suite;

}  // namespace
}  // namespace overpaint

#include "replies_test.moc"
