#include <QProcess>

#include "ui/studio.h"

namespace overpaint {
namespace {

/// What Pillow makes of a file: its format, its size and the settings that it carries.
QString as_pillow_reads(const QString& path) {
  QProcess python;
  python.start(OVERPAINT_PYTHON, {"-X", "utf8", "-c", R"(
import sys
from PIL import Image
picture = Image.open(sys.argv[1])
picture.load()
comment = picture.getexif().get_ifd(0x8769).get(0x9286, b"")[8:].decode("utf-16be")
print(picture.format, picture.width, picture.info.get("parameters", comment), end="")
)",
                                  path});
  python.waitForFinished();
  return python.readAllStandardOutput() + python.readAllStandardError();
}

class ResultsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void results_line_up_and_one_becomes_the_picture() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    const QImage sketch = studio.picture("input");
    studio.type("seed", "5");
    studio.type("count", "3");
    studio.type("batch", "2");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.results().size(), 3);
    QCOMPARE(studio.result_settings().seed, 7);
    QVERIFY(studio.act("previous"));
    QCOMPARE(studio.result_settings().seed, 6);
    QVERIFY(QTest::qWaitForWindowActive(const_cast<MainWindow*>(&studio.window)));
    QTest::keyClick(studio.find<Canvas>(), Qt::Key_U, Qt::ControlModifier);
    QVERIFY(studio.settle());
    QCOMPARE(studio.picture("input"), studio.picture("result"));
    studio.press("undo");
    QCOMPARE(studio.picture("input"), sketch);
  }

  void the_wipe_shows_before_and_after() {
    const Studio studio;
    QVERIFY(studio.hurry());
    for (const char* button : {"side_by_side", "generate", "compare", "actual_size"})
      QVERIFY(studio.act(button));
    auto* view = studio.find<ResultView>("result");
    const auto shown_at = [&](QPoint point) {
      return view->grab().toImage().pixel(view->to_view(point).toPoint());
    };
    const QPoint point(100, 200);
    QVERIFY(studio.picture("input").pixel(point) != studio.picture("result").pixel(point));
    QCOMPARE(shown_at(point), studio.picture("input").pixel(point));
    studio.drag({{50, 100}}, "result");
    QCOMPARE(shown_at(point), studio.picture("result").pixel(point));
  }

  void a_result_is_varied_and_enlarged() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QVERIFY(studio.act("generate"));
    const Request first = studio.result_settings();
    studio.type("prompt", "something else");
    QVERIFY(studio.act("vary"));
    QCOMPARE(studio.results().size(), 5);
    QCOMPARE(studio.result_settings().seed, first.seed);
    QCOMPARE(studio.result_settings().prompt, first.prompt);
    QCOMPARE(studio.result_settings().variation_strength, 0.2);
    studio.press("enlarge");
    studio.type("enlargement", "1.25");
    QVERIFY(studio.act("start_enlarge"));
    QCOMPARE(studio.errors() + studio.notices(), "");
    QCOMPARE(studio.picture("result").size(), QSize(80, 80));
  }

  void only_what_changed_is_computed_again() {
    Studio studio(own_engine());
    QVERIFY(studio.hurry_with_small_pictures());
    const auto stages_of_next = [&] {
      QStringList stages;
      Job* job = studio.window.session().engine.submit(
          jobs::kGenerate,
          studio.window.session().artwork().attached_to(studio.window.session().picture_request()));
      connect(job, &Job::progress, job, [&](const Progress& progress) {
        stages.append(QString::fromStdString(progress.stage));
      });
      bool ended = false;
      connect(job, &Job::ended, job, [&] { ended = true; });
      stages.append(QTest::qWaitFor([&] { return ended; }, kPatience) ? "load" : "no end");
      stages.removeAll("load");
      stages.removeDuplicates();
      return stages.join(' ');
    };
    QCOMPARE(stages_of_next(), "text encode denoise decode");
    QCOMPARE(stages_of_next(), "denoise decode");
    studio.type("prompt", "snow");
    QCOMPARE(stages_of_next(), "text denoise decode");
    studio.press("colour_tool");
    studio.drag({{9, 9}});
    QCOMPARE(stages_of_next(), "encode denoise decode");
  }

  void live_mode_follows_the_latest_edit_and_saves_only_what_is_kept() {
    const Studio studio;
    const Gallery& gallery = studio.find<Session>()->gallery;
    QVERIFY(studio.settle());
    QVERIFY(studio.start_long_job());
    studio.press("live");
    studio.type("steps", "4");
    studio.type("prompt", "snowy forest");
    QTRY_VERIFY_WITH_TIMEOUT(studio.can_press("keep_result"), kPatience);
    QVERIFY(studio.settle());
    const Request first = studio.result_settings();
    QCOMPARE(first.prompt, "snowy forest");
    studio.press("colour_tool");
    studio.drag({{40, 40}, {200, 40}});
    QTRY_VERIFY_WITH_TIMEOUT(!same_bytes(studio.result_settings().image->bytes, first.image->bytes),
                             kPatience);
    QVERIFY(studio.settle());
    QCOMPARE(studio.result_settings().seed, first.seed);
    QCOMPARE(QImage::fromData(QByteArrayView(*studio.result_settings().image->bytes)),
             studio.picture("input"));
    QVERIFY(gallery.search("", false).ids.isEmpty() && !fs::exists(gallery.folder()));

    QVERIFY(studio.act("keep_result"));
    QCOMPARE(studio.results().size(), 1);
    studio.type("prompt", "desert");
    QTRY_VERIFY_WITH_TIMEOUT(studio.can_press("keep_result") && studio.is_settled(), kPatience);
    studio.press("live");
    QVERIFY(studio.act("accept_result"));
    QCOMPARE(gallery.search("", false).ids.size(), 2);
  }

  void an_export_is_read_by_pillow_and_restores_its_settings_data() {
    QTest::addColumn<QString>("suffix");
    QTest::addColumn<QString>("format");
    QTest::newRow("png") << ".png" << "PNG";
    QTest::newRow("jpeg") << ".JPG" << "JPEG";
    QTest::newRow("webp") << ".webp" << "WEBP";
  }

  void an_export_is_read_by_pillow_and_restores_its_settings() {
    QFETCH(const QString, suffix);
    QFETCH(const QString, format);
    const Studio studio;
    QVERIFY(studio.hurry());
    studio.find<QPlainTextEdit>("prompt")->setPlainText("lac gelé,\n  山 😀");
    studio.type("seed", "18446744073709551615");
    QVERIFY(studio.act("generate"));
    const QImage result = studio.picture("result");
    const QString whole = folder_.filePath("whole" + suffix);
    QVERIFY(studio.act_on_file("export", whole));
    QVERIFY(studio.act_on_file("export_bare", folder_.filePath("bare" + suffix)));
    VERIFY_CONTAINS(as_pillow_reads(whole), format + " 256 lac gelé,\n  山 😀\nSteps: 4, ");
    QCOMPARE(as_pillow_reads(folder_.filePath("bare" + suffix)), format + " 256 ");

    for (const char* field : {"prompt", "seed", "clip-skip"}) studio.type(field, "2");
    const QString typed = studio.settings();
    studio.drop(whole, {50, 300});
    QVERIFY(!studio.settings().contains("clip-skip"));
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result"), result);
    studio.press("undo");
    QCOMPARE(studio.settings(), typed);
  }

  void another_tools_picture_brings_its_profile_and_says_what_it_cannot() {
    QImage picture = flat({64, 64}, Qt::red);
    picture.setText(
        "parameters",
        "a duck\nSteps: 9, Sampler: DPM++ 2M Karras, Seed: 3, Model: <b>gone, ENSD: 31337");
    QVERIFY(picture.save(folder_.filePath("duck.png")));
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.act_on_file("open", folder_.filePath("duck.png")));
    QVERIFY(!studio.settings().contains("duck"));
    QVERIFY(studio.act("restore_settings"));
    const QString restored = studio.settings();
    QCOMPARE(
        restored,
        R"({"model":"starter","profile":"a1111","prompt":"a duck","sampler":"dpmpp_2m","schedule":"karras","seed":"3","steps":9})");
    studio.press("undo");
    studio.press("undo");
    studio.drop(folder_.filePath("duck.png"));
    QCOMPARE(studio.settings(), restored);
    QCOMPARE(studio.picture("input").size(), QSize(64, 64));
    VERIFY_CONTAINS(studio.notices(), "ENSD: 31337; Model: <b>gone, which is not in your library");
  }

  void the_gallery_is_searched_starred_and_emptied() {
    {
      const Studio studio;
      QVERIFY(studio.hurry_with_small_pictures());
      for (const auto& [prompt, seed] :
           {std::pair("ÉTÉ 100%", "7"), {"it's snow", "77"}, {"snow lake", "8"}}) {
        studio.find<QPlainTextEdit>("prompt")->setPlainText(prompt);
        studio.type("seed", seed);
        QVERIFY(studio.act("generate"));
      }
    }
    Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.act("find"));
    const QString today = QDate::currentDate().toString(Qt::ISODate);
    for (const auto& [words, ids] :
         QList<std::pair<QString, QList<qint64>>>{{"été", {1}},
                                                  {"SNOW", {3, 2}},
                                                  {"%", {1}},
                                                  {"it's", {2}},
                                                  {"seed:7", {1}},
                                                  {"model:start snow", {3, 2}},
                                                  {"date:1999", {}},
                                                  {today, {3, 2, 1}}}) {
      studio.find<QLineEdit>("gallery_search")->setText(words);
      QTRY_COMPARE(studio.results("gallery"), ids);
    }
    studio.find<ThumbnailView>("gallery")->select(2);
    QVERIFY(studio.settle());
    studio.press("star");
    QVERIFY(studio.act("only_starred"));
    QCOMPARE(studio.results("gallery"), QList<qint64>{2});
    VERIFY_CONTAINS(studio.find<QPlainTextEdit>("gallery_details")->toPlainText(),
                    "Prompt: it's snow\nModel: starter\nSeed: 77\nSteps: 4\n");

    const GalleryEntry entry = studio.window.session().gallery.find(2).value();
    QVERIFY(studio.act("trash"));
    QVERIFY(!fs::exists(entry.file) && fs::exists(entry.input));
    QVERIFY(fs::exists(data_folder().parent_path() / "Trash/files" / entry.file.filename()));
    QVERIFY(studio.act("only_starred"));
    studio.find<ThumbnailView>("gallery")->selectAll();
    QVERIFY(studio.settle());
    QVERIFY(studio.act("trash"));
    QCOMPARE(studio.results("gallery").size(), 0);
    QVERIFY(!fs::exists(entry.input));
  }

  void a_result_gives_back_its_input_and_mask() {
    const Studio studio;
    QVERIFY(studio.hurry());
    studio.press("mask_tool");
    studio.drag({{100, 100}, {150, 120}});
    const QImage mask = studio.mask();
    QVERIFY(studio.act("generate"));
    const QImage result = studio.picture("result");
    for (const char* action : {"new_text", "page_gallery", "recipe"}) QVERIFY(studio.act(action));
    QCOMPARE(studio.mask(), mask);
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result"), result);
  }

  void a_result_outlives_a_gallery_that_cannot_be_used() {
    make_folder(data_folder());
    write_file(data_folder() / "gallery.sqlite", std::string(4096, 'x'));
    write_file(folder_.filePath("file").toStdString(), "");
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    VERIFY_CONTAINS(studio.errors(), "gallery.sqlite");
    studio.preferences.set_gallery_folder(folder_.filePath("file/below"));
    QVERIFY(studio.act("generate"));
    VERIFY_CONTAINS(studio.errors(), "export it");
    QVERIFY(studio.act_on_file("export", folder_.filePath("rescued.png")));
    QCOMPARE(QImage(folder_.filePath("rescued.png")), studio.picture("result"));
    QCOMPARE(read_file(data_folder() / "gallery.sqlite", 9999), std::string(4096, 'x'));
  }
};

const Registered<ResultsTest> results_suite;

}  // namespace
}  // namespace overpaint

#include "results_test.moc"
