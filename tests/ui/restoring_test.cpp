#include "state/store/database.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

/// A photograph too large for the built-in model to see whole, with a mask of another shape.
[[nodiscard]] bool inpaint_a_strip(const Studio& studio) {
  const QString path = QDir::home().filePath("large.png");
  if (!flat({600, 600}, Qt::darkCyan).save(path) || !studio.hurry() ||
      !studio.act_on_file("open", path))
    return false;
  studio.press("mask_tool");
  studio.drag({{100, 300}, {400, 300}});
  return studio.act("generate");
}

class RestoringTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void an_automatic_size_is_restored_as_automatic() {
    const QString project = QDir::home().filePath("strip.overpaint");
    QImage result;
    {
      const Studio studio;
      QVERIFY(inpaint_a_strip(studio));
      QCOMPARE(studio.result_settings().size->text(), "352x192");
      result = studio.picture("result");
      QVERIFY(studio.act_on_file("save", project));
    }
    QVERIFY(QFile::remove(data_folder() / "gallery.sqlite"));
    Studio studio;
    studio.window.open(project);
    QVERIFY(studio.settle());
    studio.choose("size", "16:9");
    QVERIFY(studio.act("recipe"));
    QCOMPARE(studio.find<QComboBox>("size")->currentText(), "Auto");
    QCOMPARE(studio.notices(), "");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result"), result);
    for (const char* action : {"clear_mask", "generate"}) QVERIFY(studio.act(action));
    QCOMPARE(studio.picture("result").size(), QSize(256, 256));
  }

  void a_chosen_size_is_restored_and_an_unrecorded_one_is_offered() {
    {
      Studio studio;
      QVERIFY(studio.settle());
      studio.choose("size", "1:1");
      studio.type("width", "64\n");
      QVERIFY(inpaint_a_strip(studio));
      studio.choose("size", "Auto");
      QVERIFY(studio.act("recipe"));
      VERIFY_CONTAINS(studio.settings(), R"("size":"64x64")");
      QVERIFY(studio.window.close());
    }
    // Overpaint 0.1 has no such table.
    Database(data_folder() / "gallery.sqlite", Gallery::kVersion, {}).run("DROP TABLE automatic");
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.act("recipe"));
    QCOMPARE(studio.find<QComboBox>("size")->currentText(), "Auto");
    VERIFY_CONTAINS(studio.notices(), "painted at 64x64");
    QVERIFY(studio.act("restore_size"));
    VERIFY_CONTAINS(studio.settings(), R"("size":"64x64")");
  }

  void a_weighted_result_of_version_0_1_keeps_its_emphasis() {
    const QString file = QDir::home().filePath("old.png");
    QVERIFY(flat({8, 8}, Qt::red).save(file));
    const auto emphasis_of = [&](const Json& settings) {
      const GalleryEntry entry{.key = "", .file = file.toStdString(), .settings = settings};
      return read_gallery_entry(entry).request.emphasis.value_or("none");
    };
    QCOMPARE(emphasis_of({{"prompt", "(hills:1.2)"}}), "original");
    QCOMPARE(emphasis_of({{"prompt", "(hills:1.2)"}, {"emphasis", "no_norm"}}), "no_norm");
    QCOMPARE(emphasis_of({{"prompt", "hills"}}), "none");
  }

  void a_photographs_result_that_is_dropped_is_made_again() {
    const QString photograph =
        QFINDTESTDATA("../../../shared/data/exif-orientation/Landscape_6.jpg");
    if (photograph.isEmpty()) QSKIP("The photograph in ../shared is missing.");
    Studio studio;
    QVERIFY(studio.hurry());
    QVERIFY(studio.act_on_file("open", photograph));
    studio.type("prompt", "snowy mountains, lake");
    studio.type("strength", "0.5");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    const QImage result = studio.picture("result");
    QCOMPARE(result.size(), QSize(312, 208));
    studio.show_page("graphs");
    QTRY_VERIFY(studio.column("graphs", 0).contains("UNet"));
    studio.show_page("paint");
    const QString exported = QDir::home().filePath("result.png");
    QVERIFY(studio.act_on_file("export", exported));

    const QString twin = QDir::home().filePath("twin.png");
    QCOMPARE(
        QProcess::execute(program("overpaint"),
                          {"generate", "--image", photograph, "--prompt", "snowy mountains, lake",
                           "--strength", "0.5", "--steps", "4", "--seed",
                           QString::number(*studio.result_settings().seed), "--output", twin}),
        0);
    for (const QString& file : {exported, twin}) {
      QVERIFY(studio.act("open_sample"));
      for (const char* field : {"steps", "seed", "guidance"}) studio.type(field, "9");
      studio.drop(file);
      QVERIFY(studio.act("generate"));
      QCOMPARE(studio.picture("result"), result);
    }
  }

  void a_dropped_result_brings_its_own_input_unless_it_was_edited() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    studio.type("seed", "5");
    const QImage sketch = studio.picture("input");
    QVERIFY(studio.act("generate"));
    const QImage result = studio.picture("result");
    const QStringList names{"first.png", "first.jpg", "first.webp"};
    for (const QString& name : names)
      QVERIFY(studio.act_on_file("export", QDir::home().filePath(name)));
    // The same settings, on another picture.
    for (const char* action : {"reuse", "generate"}) QVERIFY(studio.act(action));
    for (const QString& name : names) {
      QVERIFY(studio.act("new_text"));
      studio.drop(QDir::home().filePath(name));
      QCOMPARE(studio.picture("input"), sketch);
    }
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result"), result);
    studio.drop(QDir::home().filePath("first.png"));
    QVERIFY(studio.act("use_dropped"));
    QCOMPARE(studio.picture("input"), result);

    QImage edited(QDir::home().filePath("first.png"));
    edited.setPixelColor(9, 9, Qt::magenta);
    QVERIFY(edited.save(QDir::home().filePath("edited.png")));
    studio.drop(QDir::home().filePath("edited.png"));
    QCOMPARE(studio.picture("input").pixelColor(9, 9), Qt::magenta);
    VERIFY_CONTAINS(studio.notices(), "does not hold the picture that it was made from");
  }
};

const Registered<RestoringTest> restoring_suite;

}  // namespace
}  // namespace overpaint

#include "restoring_test.moc"
