#include "base/strings.h"
#include "models/catalogue.h"
#include "models/few_steps.h"
#include "sampling/noise.h"
#include "settings/recipes.h"
#include "suites.h"
#include "text/chunks.h"

namespace overpaint {
namespace {

/// "a|cat@1.1|BREAK" for a prompt's phrases.
QString reading(const std::string& text) {
  QStringList parts;
  for (const auto& [words, weight, is_break] : parse_prompt(text).phrases) {
    parts.append(is_break ? "BREAK"
                          : QString::fromStdString(words) +
                                (weight == 1 ? "" : "@" + QString::number(weight, 'g', 5)));
  }
  return parts.join('|');
}

const Tokenizer& clip() {
  const fs::path folder = starter_folder() / "tokenizer";
  static const Tokenizer tokenizer(Vocabulary::read(folder / "vocab.json", folder / "merges.txt"),
                                   "!");
  return tokenizer;
}

std::string cats(int count) { return QString("cat ").repeated(count).toStdString(); }

QList<int> chunk_sizes(const std::string& text, const std::vector<Trigger>& triggers = {}) {
  QList<int> sizes;
  for (const Chunk& chunk : cut_into_chunks(parse_prompt(text).phrases, clip(), triggers, 75)) {
    sizes.append(static_cast<int>(chunk.ids.size()));
  }
  return sizes;
}

class Prompts : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void weights_are_a1111s_data() {
    QTest::addColumn<QString>("expected");
    QTest::addColumn<QString>("warning");
    const auto add = [](const char* text, const char* expected, const char* warning = "") {
      QTest::newRow(text) << expected << warning;
    };
    add("an (important) word", "an |important@1.1| word");
    add("(a", "a@1.1");
    add("a)", "a)");
    add("\\(literal\\]", "(literal]");
    add("(un)(needed)", "unneeded@1.1");
    add("((x:1.3))", "x@1.43");
    add("(a: -0.5 )", "a@-0.5");
    add("a (((house:1.3)) [on] a (hill:0.5), sun, (((sky))).",
        "a |house@1.573| @1.1|on| a @1.1|hill@0.55|, sun, @1.1|sky@1.4641|.@1.1");
    add("a BREAK b break BREAKS", "a|BREAK|b break BREAKS");
    add("a # note\nb", "a \nb", "comment");
    add("(a:1.2.3)", "a:1.2.3@1.1", "1.2.3 is not a number");
    add("[cats:0.3]a", "a");
    add("[(a:2):b:0.5]", "a@2");
    add("[a|b]", "a");
    add("[a:b]", "a:b@0.90909");
    add("a AND b", "a AND b", "AND is not run");
    add("a<lora:x:1:FACE>", "a", "FACE");
    add("a<lora:x:1:1:0.5>", "a", "\"0.5\" is not understood");
    add("(embedding:sub\\x.pt:1.2) embedding:y\\(2\\)", "embedding:sub/x.pt@1.2| embedding:y(2)");
    add("a<hypernet:x:1>", "a", "<hypernet:x:1> is not run");
  }

  void weights_are_a1111s() {
    QFETCH(const QString, expected);
    QFETCH(const QString, warning);
    QCOMPARE(reading(QTest::currentDataTag()), expected);
    const Texts warnings = parse_prompt(QTest::currentDataTag()).warnings;
    QCOMPARE(warnings.size(), warning.isEmpty() ? 0 : 1);
    VERIFY_CONTAINS(join(warnings).c_str(), warning);
  }

  void edits_are_a1111s_data() {
    QTest::addColumn<QString>("expected");
    const auto add = [](const char* prompt, const char* steps) { QTest::newRow(prompt) << steps; };
    add("a[b:2]", "a,a,ab,ab");
    add("a[b: 2 ]", "a,a,ab,ab");
    add("[a::0.5]", "a,a,,");
    add("[a:b:.7]", "a,a,b,b");
    add("[a:b:1]", "a,b,b,b");
    add("[a:b:1.0]", "a,a,a,a");
    add("[a:b:0]", "b,b,b,b");
    add("[a|b|]c", "ac,bc,c,ac");
    add("[a[b:c:1]:d:3]", "ab,ac,ac,d");
    add("[(a:1.1)|[b]]", "(a:1.1),[b],(a:1.1),[b]");
    add("[[a:2]]", "[],[],[a],[a]");
    add("([a|b]:2", "(a:2,(b:2,(a:2,(b:2");
    add("\\[a|b]", "\\[a|b],\\[a|b],\\[a|b],\\[a|b]");
    add("[a|b:1]", "[a|b:1],[a|b:1],[a|b:1],[a|b:1]");
    add("[a:b:c:1]", "[a:b:c:1],[a:b:c:1],[a:b:c:1],[a:b:c:1]");
  }

  void edits_are_a1111s() {
    QFETCH(const QString, expected);
    const EditedText text(QTest::currentDataTag());
    Texts steps;
    for (int number = 1; number <= 4; ++number) steps.push_back(text.at({number, 4}));
    QCOMPARE(QString::fromStdString(join(steps, ",")), expected);
  }

  void a_second_pass_counts_on_from_the_first() {
    QCOMPARE(EditedText("[a:b:11][c:d:1.5][e:f:0.9]").at({2, 4, 10}), "bcf");
  }

  void a_lora_tag_gives_the_text_weight_first() {
    QStringList read;
    for (const LoraChoice& lora :
         parse_prompt("<lora:a b><lora:c:0.5><lyco:d:0.2:0.7><lora:e:unet=0.3>").loras) {
      read.append(str(lora.name, " ", lora.text_weight, " ", lora.unet_weight).c_str());
    }
    QCOMPARE(read, QStringList({"a b 1 1", "c 0.5 0.5", "d 0.2 0.7", "e 1 0.3"}));
    QCOMPARE(LoraChoice::parse("a:b/c.pt:-0.5").name, "a:b/c.pt");
    QCOMPARE(LoraChoice::parse("a:b/c.pt").unet_weight, 1.0);
  }

  void a_lora_tags_options_are_read_as_a1111_reads_them() {
    QStringList read;
    for (const LoraChoice& lora :
         parse_prompt("<LoRA: a :0.2:0.7:8><lora:b:dyn=4:0.5><lora:c:te=0.1:0.9:0.3>").loras) {
      read.append(str(lora.name, " ", lora.text_weight, " ", lora.unet_weight, " ",
                      lora.rank_limit.value_or(0))
                      .c_str());
    }
    QCOMPARE(read, QStringList({"a 0.2 0.7 8", "b 0.5 0.5 4", "c 0.1 0.3 0"}));
  }

  void a_trigger_is_found_beside_any_punctuation() {
    const std::vector<Trigger> triggers{{"<moth>", {-1}}, {"moth", {-2}}, {"my style_", {-3}}};
    const auto ids = [&](const std::string& text) {
      return cut_into_chunks(std::vector<Phrase>{{text}}, clip(), triggers, 75).front().ids;
    };
    for (const std::string mark : {",", ".", "!", "\"", "-", "…", "<", ">"}) {
      const int id = clip().encode(mark).front();
      QCOMPARE(ids(str(mark, "<Moth>", mark)), std::vector({id, -1, id}));
      QCOMPARE(ids(str(mark, "my\n style_", mark)), std::vector({id, -3, id}));
    }
    QCOMPARE(ids("<moth><moth>moth"), std::vector({-1, -1, -2}));
    QCOMPARE(ids("mother behemoth"), clip().encode("mother behemoth"));
  }

  void few_step_files_are_known_by_name() {
    const auto text = [](const std::optional<FewSteps>& few) {
      return few ? str(few->steps, " ", name_of(few->sampler), few->keeps_guidance ? " guided" : "")
                 : "";
    };
    const std::map<std::string, std::string> models{
        {"Hyper-SDXL-1step-Unet-Comfyui.fp16", "1 euler"},
        {"realisticVisionV60B1_v51HyperVAE", "4 euler"},
        {"Juggernaut-X-Hyper", "4 euler"},
        {"RealVisXL_Hyper_final", "4 euler"},
        {"boltningRealistic_hyperD", "4 euler"},
        {"dreamshaperXL_v21TurboDPMSDE", "4 euler"},
        {"sdxl_lightning_8step", "8 euler"},
        {"dmd2_sdxl_4step_unet_fp16", "4 lcm"},
        {"lustifySDXL_v40DMD2", "4 lcm"},
        {"dreamshaper_8LCM", "4 lcm"},
        {"hyperrealism_v3", ""},
        {"HyperRealistic XL", ""},
        {"malcmix_3000steps", ""}};
    for (const auto& [name, expected] : models) QCOMPARE(text(few_steps_of_model(name)), expected);
    const std::map<std::string, std::string> loras{{"lcm-lora-sdv1-5", "4 lcm"},
                                                   {"LCM_LoRA_Weights_SD15", "4 lcm"},
                                                   {"TCD-SDXL-LoRA", "4 lcm"},
                                                   {"dmd2_sdxl_4step_lora_fp16", "4 lcm"},
                                                   {"Hyper-SD15-8steps-CFG-lora", "8 euler guided"},
                                                   {"Hyper-SDXL-2steps-lora", "2 euler"},
                                                   {"sdxl_lightning_8step_lora", "8 euler"},
                                                   {"sd_xl_turbo_lora_v1", "4 euler"},
                                                   {"lightning_effects_sdxl", ""},
                                                   {"Porsche 911 Turbo", ""},
                                                   {"hyper_detailer", ""}};
    for (const auto& [name, expected] : loras) QCOMPARE(text(few_steps_of_lora(name)), expected);
  }

  void chunks_end_where_a1111s_do() {
    QCOMPARE(chunk_sizes(""), QList({0}));
    QCOMPARE(chunk_sizes(cats(75)), QList({75}));
    QCOMPARE(chunk_sizes(cats(76)), QList({75, 1}));
    QCOMPARE(chunk_sizes(cats(55) + "," + cats(25)), QList({56, 25}));
    QCOMPARE(chunk_sizes(cats(54) + "," + cats(25)), QList({75, 5}));
    QCOMPARE(chunk_sizes(cats(60) + "," + cats(14) + ","), QList({75, 1}));
    QCOMPARE(chunk_sizes("BREAK a BREAK BREAK b b BREAK"), QList({0, 1, 0, 2}));
    QCOMPARE(chunk_sizes(cats(72) + "MyStyle", {{"mystyle", {-1, -2, -3, -4}}}), QList({72, 4}));
    VERIFY_CONTAINS(refusal([] { chunk_sizes(cats(65 * 75)); }), "over the limit of 64");
  }

  void ids_are_those_of_clips_own_tokenizer() {
    QCOMPARE(clip().encode("! !! !!!"), std::vector({256, 748, 995}));
    QCOMPARE(clip().encode_as_transformers("! !! !!!"), std::vector(6, 0));
    QCOMPARE(clip().encode("You should've done this"), std::vector({592, 1535, 1200, 1700, 589}));
    QCOMPARE(clip().encode("résumé"), std::vector({29106, 7054, 4166}));
    QCOMPARE(clip().encode("it’s"), std::vector({585, 728, 503, 338}));
    QCOMPARE(clip().encode("猫犬"), std::vector({163, 234, 104, 163, 232, 361}));
  }

  void enlarging_keeps_the_loras_that_the_second_pass_ran_with() {
    Request made_with;
    made_with.prompt = "a cat <lora:ink:0.5>";
    made_with.hires_scale = 2;
    made_with.hires_prompt = "a cat <lora:oil>, fur";
    EnlargeRequest recipe;
    recipe.picture = PictureFile{"cat.png", {}};
    QCOMPARE(enlarge(recipe, made_with, {64, 64}).prompt, "a cat, fur <lora:ink:0.5>");
  }

  void a1111s_noise_has_the_published_values() {
    const at::Tensor noise = Noise(0, {1, 3, 4, 1}, Profile::A1111).draw().flatten();
    for (int at = 0; const double value :
                     {-0.92466259, -0.42534415, -2.6438457, 0.14518388, -0.12086647, -0.57972564}) {
      QVERIFY(std::abs(noise[at++].item<double>() - value) < 1e-6);
    }
  }
};

const Registered<Prompts> prompt_suite;

}  // namespace
}  // namespace overpaint

#include "prompt_test.moc"
