#include <rapidcheck.h>

#include "base/errors.h"
#include "protocol/message.h"
#include "settings/settings.h"
#include "suites.h"

namespace overpaint {
namespace {

class Protocol : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void messages_survive_any_cutting_of_the_stream() {
    QVERIFY(rc::check([](const std::vector<std::string>& attachments, int64_t job, uint8_t piece) {
      Message sent{"a", job, {{"n", 1}}};
      for (const std::string& bytes : attachments) sent.attachments.push_back(make_blob(bytes));
      const std::string stream = frame(sent) + frame({"b"});
      MessageReader reader;
      std::vector<Message> read;
      for (size_t at = 0; at < stream.size(); at += piece + 1) {
        reader.feed(stream.substr(at, piece + 1));
        while (auto message = reader.next()) read.push_back(*message);
      }
      RC_ASSERT(read.size() == 2U);
      RC_ASSERT(read[0].job == job);
      RC_ASSERT(frame(read[0]) == frame(sent));
      RC_ASSERT(read[1].type == "b");
    }));
  }

  void a_damaged_stream_is_refused_and_never_crashes() {
    QVERIFY(rc::check([](uint8_t at, char byte) {
      std::string stream =
          frame({"generate", 7, {{"settings", {{"steps", 4}}}}, {make_blob("picture")}});
      stream[at % stream.size()] = byte;
      MessageReader reader;
      reader.feed(stream);
      try {
        if (const auto message = reader.next()) read_request(*message);
      } catch (const InputError& error) {
        RC_ASSERT(std::string(error.what()).ends_with('.'));
      }
    }));
  }

  void a_shell_greeting_is_quoted() {
    MessageReader reader;
    reader.feed("Welcome to gpu-box\n");
    VERIFY_CONTAINS(refusal([&] { reader.next(); }), "Welcome to gpu-box");
  }

  void a_request_keeps_every_bit() {
    Request request;
    request.seed = ~0ULL;
    request.strength = 0.1 + 0.2;
    request.prompt = "猫 \"quoted\"\n<b>";
    request.size = {520, 8};
    request.image = {"a.png", std::make_shared<const std::string>("\0\xFF", 2)};
    MessageReader reader;
    reader.feed(frame(request_message("generate", 1, request)));
    const Request received = read_request(reader.next().value());
    QCOMPARE(received.seed, request.seed);
    QVERIFY(received.strength == request.strength);
    QCOMPARE(settings_to_json(received).dump(), settings_to_json(request).dump());
    QCOMPARE(*received.image.value().bytes, *request.image->bytes);
  }

  void a_request_cannot_name_a_file_to_read() {
    const Message message{"generate", 1, {{"settings", {{"image", "sketch.png"}}}}};
    VERIFY_CONTAINS(refusal([&] { read_request(message); }), "a picture cannot be named here");
  }
};

const Registered<Protocol> protocol_suite;

}  // namespace
}  // namespace overpaint

#include "protocol_test.moc"
