#include <QClipboard>

#include "ui/studio.h"

namespace overpaint {
namespace {

void paint_stroke(const Studio& studio, int row = 40) {
  studio.press("colour_tool");
  studio.drag({QPointF(20, row), QPointF(200, row)});
}

QByteArray bytes_in(const QString& path) {
  return QByteArray::fromStdString(read_file(path.toStdString(), kGibibyte));
}

class UnsavedWorkTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void the_title_marks_unsaved_changes_across_starts() {
    {
      Studio studio;
      QVERIFY(studio.hurry_with_small_pictures());
      QCOMPARE(studio.window.windowTitle(), "Overpaint");
      paint_stroke(studio);
      QCOMPARE(studio.window.windowTitle(), "Untitled* – Overpaint");
      QVERIFY(studio.act_on_file("save", QDir::home().filePath("lake")));
      QCOMPARE(studio.window.windowTitle(), "lake – Overpaint");
      paint_stroke(studio, 90);
      QCOMPARE(studio.window.windowTitle(), "lake* – Overpaint");
      studio.press("undo");
      QCOMPARE(studio.window.windowTitle(), "lake – Overpaint");
      QVERIFY(studio.act("generate"));
      QCOMPARE(studio.window.windowTitle(), "lake* – Overpaint");
      QVERIFY(studio.act("save"));
      QVERIFY(studio.window.close());
    }
    {
      Studio studio;
      QVERIFY(studio.settle());
      QCOMPARE(studio.window.windowTitle(), "lake – Overpaint");
      studio.type("negative", "fog");
      QCOMPARE(studio.window.windowTitle(), "lake* – Overpaint");
      QVERIFY(studio.window.close());
    }
    const Studio studio;
    QVERIFY(studio.settle());
    QCOMPARE(studio.window.windowTitle(), "lake* – Overpaint");
  }

  void every_way_out_of_a_changed_project_asks_and_leaves_its_name() {
    const QString project = QDir::home().filePath("lake.overpaint");
    const QString picture = QDir::home().filePath("red.png");
    QVERIFY(flat({16, 16}, Qt::red).save(picture));
    QApplication::clipboard()->setImage(QImage(picture));
    Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.act_on_file("save", project));
    paint_stroke(studio);
    const QImage painted = studio.picture("input");
    QList<std::function<void()>> ways{
        [&] { studio.window.open(picture); }, [&] { studio.drop(picture); },
        [&] { studio.window.open(QFINDTESTDATA("format_1.overpaint")); }};
    for (const char* name : {"new_text", "new_blank", "open_sample", "paste"})
      ways.append([&, name] { studio.find<QAction>(name)->trigger(); });
    for (const auto& leave : ways) {
      for (const auto answer : {QMessageBox::Cancel, QMessageBox::Discard}) {
        leave();
        QVERIFY(studio.settle());
        VERIFY_CONTAINS(studio.question(), "Save the changes to “lake”?");
        QVERIFY(studio.answer(answer));
        if (answer == QMessageBox::Discard) {
          QVERIFY(!studio.window.windowTitle().contains("lake"));
          studio.press("undo");
        }
        QCOMPARE(studio.picture("input"), painted);
        QCOMPARE(studio.window.windowTitle(), "lake* – Overpaint");
      }
    }

    QVERIFY(studio.act("new_text"));
    QVERIFY(studio.answer(QMessageBox::Save));
    QVERIFY(studio.picture("input").isNull());
    studio.window.open(project);
    QVERIFY(studio.settle());
    QCOMPARE(studio.picture("input"), painted);
    QCOMPARE(studio.window.windowTitle(), "lake – Overpaint");

    studio.type("negative", "fog");
    studio.window.open(project);
    QVERIFY(studio.answer(QMessageBox::Save));
    VERIFY_CONTAINS(studio.settings(), "fog");

    const QByteArray saved = bytes_in(project);
    QVERIFY(studio.act_on_file("open", picture));
    QCOMPARE(studio.question(), "");
    QVERIFY(studio.act_on_file("save", QDir::home().filePath("red")));
    QCOMPARE(bytes_in(project), saved);
  }

  void strokes_are_asked_about_until_a_result_or_a_project_has_them() {
    {
      Studio studio;
      QVERIFY(studio.hurry());
      paint_stroke(studio);
      QVERIFY(studio.act("generate"));
      QVERIFY(studio.act("reuse"));
      QCOMPARE(studio.question(), "");
      paint_stroke(studio, 90);
      QVERIFY(studio.act("invert_mask"));
      QVERIFY(studio.window.close());
    }
    const Studio studio;
    QVERIFY(studio.settle());
    for (const char* action : {"reuse", "recipe", "new_text"}) {
      QVERIFY(studio.act(action));
      VERIFY_CONTAINS(studio.question(), "Save your strokes");
      QVERIFY(studio.answer(QMessageBox::Cancel));
    }
    QVERIFY(studio.act("open_sample"));
    QVERIFY(studio.answer(QMessageBox::Save));
    studio.answer_dialog(QDir::home().filePath("strokes"));
    QVERIFY(studio.settle());
    QVERIFY(QDir::home().exists("strokes.overpaint"));
    VERIFY_CONTAINS(studio.text("input_caption"), "sketch.png");
    QCOMPARE(studio.window.windowTitle(), "Overpaint");
  }

  void a_name_with_a_dot_does_not_replace_a_project_unasked() {
    const QString name = QDir::home().filePath("v2.0");
    write_file((name + ".overpaint").toStdString(), "earlier work");
    const Studio studio;
    QVERIFY(studio.settle());
    for (const auto answer : {QMessageBox::No, QMessageBox::Yes}) {
      QVERIFY(studio.act_on_file("save", name));
      QVERIFY(studio.answer(answer));
      QCOMPARE(bytes_in(name + ".overpaint") == "earlier work", answer == QMessageBox::No);
    }
  }

  void a_name_without_a_suffix_does_not_replace_a_file_unasked() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures() && studio.act("generate"));
    const QString name = QDir::home().filePath("first");
    for (const auto& [action, suffix] : {std::pair("export", ".png"), {"save", ".overpaint"}}) {
      write_file((name + suffix).toStdString(), "earlier work");
      for (const auto answer : {QMessageBox::No, QMessageBox::Yes}) {
        QVERIFY(studio.act_on_file(action, name));
        QVERIFY(studio.answer(answer));
        QCOMPARE(bytes_in(name + suffix) == "earlier work", answer == QMessageBox::No);
      }
    }
  }

  void a_project_whose_results_cannot_be_listed_is_not_saved_over() {
    {
      Studio studio;
      QVERIFY(studio.hurry_with_small_pictures());
      QVERIFY(studio.act("generate"));
      QVERIFY(studio.act_on_file("save", QDir::home().filePath("lake")));
      QVERIFY(studio.window.close());
    }
    write_file(data_folder() / "gallery.sqlite", std::string(4096, 'x'));
    const Studio studio;
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.errors(), "opened as a copy");
    QCOMPARE(studio.window.windowTitle(), "Overpaint");
  }

  void the_trash_is_announced_and_undone() {
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    studio.type("count", "2");
    QVERIFY(studio.act("generate"));
    QVERIFY(studio.act("previous"));
    studio.press("star");
    Gallery& gallery = studio.window.session().gallery;
    const GalleryEntry first = gallery.find(1).value();
    QVERIFY(studio.focus(studio.find<Canvas>()));
    QTest::keyClick(studio.find<Canvas>(), Qt::Key_Delete, Qt::ControlModifier);
    QVERIFY(studio.settle());
    QCOMPARE(studio.results(), QList<qint64>{2});
    QCOMPARE(studio.find<Banner>("trash_notice")->text(), "Moved 1 result to the trash.");
    QTest::keyClick(studio.find<Canvas>(), Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(studio.results(), (QList<qint64>{1, 2}));

    QVERIFY(studio.focus(studio.find<QWidget>("prompt")));
    QVERIFY(studio.settle());
    QVERIFY(studio.act("trash"));
    QCOMPARE(studio.results().size(), 1);
    QTest::keyClick(QApplication::focusWidget(), Qt::Key_Z, Qt::ControlModifier);
    QCOMPARE(studio.results(), (QList<qint64>{1, 2}));

    studio.show_page("gallery");
    QTRY_COMPARE(studio.results("gallery").size(), 2);
    studio.find<ThumbnailView>("gallery")->selectAll();
    QVERIFY(studio.settle());
    QVERIFY(studio.act("trash"));
    QVERIFY(!fs::exists(first.file) && !fs::exists(first.input));
    QVERIFY(studio.act("undo_trash"));
    QTRY_COMPARE(studio.results("gallery"), (QList<qint64>{2, 1}));
    QCOMPARE(studio.results(), (QList<qint64>{1, 2}));
    QVERIFY(fs::exists(first.file) && fs::exists(first.input));
    QVERIFY(gallery.find(1)->starred && !gallery.thumbnail(1).isNull());
    QVERIFY(fs::is_empty(data_folder().parent_path() / "Trash/info"));
  }

  void nothing_but_cancel_drops_the_variations_that_are_left() {
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QVERIFY(studio.act("generate"));
    for (const char* button : {"vary", "enlarge", "start_enlarge", "live"}) studio.press(button);
    studio.type("prompt", "snow");
    QTRY_VERIFY_WITH_TIMEOUT(studio.can_press("keep_result") && studio.is_settled(), kPatience);
    studio.press("live");
    QVERIFY(studio.act("keep_result"));
    QCOMPARE(studio.results().size(), 1 + 4 + 1 + 1);
    QCOMPARE(studio.window.session().gallery.find(6)->settings["size"], "96x96");
    for (const char* button : {"vary", "enlarge", "start_enlarge", "cancel"}) studio.press(button);
    QVERIFY(studio.settle());
    QCOMPARE(studio.results().size(), 7);
  }
};

const Registered<UnsavedWorkTest> unsaved_work_suite;

}  // namespace
}  // namespace overpaint

#include "unsaved_work_test.moc"
