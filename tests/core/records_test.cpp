// Settings that are pictures or lists of records. The request type here has only members and
// declarations, so these tests show that flags, YAML and the protocol need nothing more.
#include <QTemporaryDir>

#include "base/files.h"
#include "base/strings.h"
#include "presets/preset.h"
#include "protocol/message.h"
#include "settings/declarations/declaration.h"
#include "suites.h"

namespace overpaint {
namespace {

struct GuidedRequest {
  std::optional<PictureFile> style;
  std::optional<PictureFiles> references;
  std::optional<Records> controls;
};

std::span<const Setting> guided_settings() {
  using namespace declarations;
  static const std::vector<Setting> control_fields{
      field<std::string>("file", path_or_name(), "The network"),
      field<PictureFile>("image", existing_path(), "Its picture"),
      field<double>("strength", range(0, 2), "How strongly it acts"),
  };
  static const std::vector<DeclarationFor<std::variant<GuidedRequest>>> table{
      {"style", {"Style"}, MEMBER(style), existing_path(), "A picture"},
      {"reference", {"References"}, MEMBER(references), existing_path(), "A list of pictures"},
      {"control", {"Controls"}, MEMBER(controls), records(control_fields), "A list of records"},
  };
  static const std::vector<Setting> settings = with_scope(Scope::Picture, table);
  return settings;
}

RequestRef guided(GuidedRequest& request) { return {request, guided_settings()}; }

/// Reads a command line on which each flag has one value.
GuidedRequest guided_from_flags(const Texts& typed) {
  GuidedRequest request;
  const Texts words = join_record_words(typed, guided_settings());
  for (size_t at = 0; at < words.size(); at += 2)
    find_setting(words[at].substr(2), guided_settings()).assign(guided(request), words.at(at + 1));
  return request;
}

GuidedRequest guided_from_message(const Json& body, const Texts& attachments) {
  Message message{"generate", 1, body};
  for (const std::string& bytes : attachments) message.attachments.push_back(make_blob(bytes));
  GuidedRequest request;
  read_request(message, guided(request));
  return request;
}

/// The settings, and the bytes of each picture under its key.
std::string guided_contents(GuidedRequest request) {
  Json contents = {{"settings", settings_to_json(guided(request))}};
  for (const PictureInRequest& picture : pictures_of(guided(request)))
    contents[picture.key] = *picture.file->bytes;
  return contents.dump();
}

class RecordsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  /// Makes a file, which by default holds its own name.
  std::string saved(const std::string& name, const std::string& text = "") const {
    const fs::path path = folder_.path().toStdString() + "/" + name;
    write_file(path, text.empty() ? name : text);
    return path;
  }

  GuidedRequest example() const {
    return guided_from_flags({"--style", saved("s.png"), "--reference", saved("a.png"),
                              "--reference", saved("b.png"), "--control", "depth", "--control",
                              "canny", "image=" + saved("e=1.png"), "strength=0.8"});
  }

  GuidedRequest from_yaml(const std::string& yaml) const {
    GuidedRequest request;
    const Preset preset = load_preset(saved("p.yaml", yaml), {}, guided_settings());
    read_settings_with_paths(preset.settings, guided(request));
    load_pictures(guided(request));
    return request;
  }

 private Q_SLOTS:
  void a_record_is_one_flag_with_several_words() {
    const Records controls = example().controls.value();
    QCOMPARE(controls.size(), 2U);
    QCOMPARE(*controls[0].find<std::string>("file"), "depth");
    QVERIFY(!controls[0].find<double>("strength"));
    QCOMPARE(*controls[1].find<double>("strength"), 0.8);
    QCOMPARE(*controls[1].find<PictureFile>("image")->bytes, "e=1.png");
  }

  void a_lora_record_becomes_its_short_text() {
    QCOMPARE(join_record_words({"--lora", "ink", "weight=0.8", "--lora=wash", "text-weight=0.5",
                                "--lora", "pen:2", "--prompt", "weight=3"}),
             (Texts{"--lora", "ink:0.8", "--lora=wash:te=0.5:unet=1", "--lora", "pen:2", "--prompt",
                    "weight=3"}));
    QCOMPARE(settings_from_json({{"lora", {{{"file", "ink"}, {"weight", 0.8}}, "pen"}}}).loras,
             (Texts{"ink:0.8", "pen"}));
    VERIFY_CONTAINS(refusal([] { join_record_words({"--lora", "ink:1", "weight=2"}); }),
                    "takes no fields");
  }

  void bad_fields_of_a_flag_are_refused() {
    for (const auto& [word, cause] : {std::pair("strength=3", "a number from 0 to 2"),
                                      {"file=other", "given twice"},
                                      {"image=missing.png", "missing.png"}}) {
      const Texts words{"--control", "canny", word};
      VERIFY_CONTAINS(refusal([&] { guided_from_flags(words); }), cause);
    }
  }

  void yaml_gives_the_same_request_as_flags() {
    const std::string expected = guided_contents(example());
    QCOMPARE(guided_contents(from_yaml("style: s.png\nreference: [a.png, b.png]\ncontrol:\n"
                                       "- depth\n- {file: canny, image: e=1.png, strength: 0.8}")),
             expected);
    const Preset preset =
        load_preset(folder_.filePath("p.yaml").toStdString(), {}, guided_settings());
    QCOMPARE(guided_contents(from_yaml(preset_yaml(preset))), expected);
  }

  void bad_fields_in_yaml_are_refused_with_their_line() {
    for (const auto& [field, cause] : {std::pair("strength: 3", "a number from 0 to 2"),
                                       {"power: 1", "has the fields file, image, strength"},
                                       {"image: missing.png", "There is no"}}) {
      const std::string yaml = str("control:\n- file: canny\n  ", field);
      const QString message = refusal([&] { from_yaml(yaml); });
      VERIFY_CONTAINS(message, cause);
      VERIFY_CONTAINS(message, "line 3");
    }
    VERIFY_CONTAINS(refusal([&] { from_yaml("control: [{strength: 1}]"); }), "needs its file");
  }

  void the_schema_lists_the_fields() {
    const Json schema = preset_schema(guided_settings());
    const Json& record = schema.at("/properties/control/anyOf/0/anyOf/1"_json_pointer);
    QCOMPARE(record.at("required").dump(), R"(["file"])");
    QCOMPARE(record.at("/properties/strength/maximum"_json_pointer).get<double>(), 2.0);
  }

  void pictures_travel_as_named_attachments() {
    GuidedRequest sent = example();
    MessageReader reader;
    reader.feed(frame(request_message("generate", 1, guided(sent))));
    const Message message = reader.next().value();
    QCOMPARE(message.body.at("attachments").get<Texts>(),
             (Texts{"style", "reference/0", "reference/1", "control/1/image"}));
    GuidedRequest received;
    read_request(message, guided(received));
    QCOMPARE(guided_contents(received), guided_contents(sent));
  }

  void attachments_must_match_the_pictures() {
    const Json settings = {{"control", {{{"file", "canny"}, {"image", saved("e.png")}}}}};
    const auto refusal_of = [&](const Texts& keys, const Texts& attachments) {
      const Json body = {{"settings", settings}, {"attachments", keys}};
      return refusal([&] { guided_from_message(body, attachments); });
    };
    const std::string key = "control/0/image";
    VERIFY_CONTAINS(refusal_of({key}, {"1"}), "nothing was thrown");
    VERIFY_CONTAINS(refusal_of({}, {}), "a picture cannot be named here");
    VERIFY_CONTAINS(refusal_of({key}, {}), "it must name each attachment");
    VERIFY_CONTAINS(refusal_of({key, key}, {"1", "2"}), "it has a key twice");
    VERIFY_CONTAINS(refusal_of({key, "control/1/image"}, {"1", "2"}), "No setting names a picture");
    VERIFY_CONTAINS(refusal_of({key, "other"}, {"1", "2"}), "There is no setting named other");
  }

  void without_keys_the_image_comes_first_and_then_the_mask() {
    const Request request = read_request({"generate",
                                          1,
                                          {{"settings", {{"steps", 4}}}, {"image", "a.png"}},
                                          {make_blob("1"), make_blob("2")}});
    QCOMPARE(request.image.value().name, "a.png");
    QCOMPARE(*request.image.value().bytes, "1");
    QCOMPARE(*request.mask.value().bytes, "2");

    // An older engine ignores the keys, so a new message must keep that order and those names.
    const Message message = request_message("generate", 1, request);
    QCOMPARE(
        message.body.dump(),
        R"({"attachments":["image","mask"],"image":"a.png","mask":"mask","settings":{"steps":4}})");
    QCOMPARE(*message.attachments.at(0), "1");
  }
};

const Registered<RecordsTest> records_suite;

}  // namespace
}  // namespace overpaint

#include "records_test.moc"
