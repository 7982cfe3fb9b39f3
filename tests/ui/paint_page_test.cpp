#include <QClipboard>
#include <QDoubleSpinBox>

#include "base/files.h"
#include "state/generator.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

QString starter_folder() { return QString::fromStdString(resource_folder() / "starter"); }

class PaintPageTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void the_first_start_is_ready_to_generate() {
    const Studio studio;
    QVERIFY(studio.settle());
    QCOMPARE(studio.picture("input").size(), QSize(256, 256));
    VERIFY_CONTAINS(studio.find<QLabel>("model_description")->text(), "small demonstration");
    VERIFY_CONTAINS(studio.find<QLabel>("model_description")->text(), "mountains");
    VERIFY_CONTAINS(studio.find<Banner>("offer")->text(), " GB, ");
    QCOMPARE(studio.find<QDoubleSpinBox>("guidance")->value(), 3.0);
    QVERIFY(!studio.can_press("export"));

    studio.press("generate");
    QVERIFY(studio.settle());
    QCOMPARE(studio.errors(), "");
    QVERIFY(!studio.find<Banner>("notices")->isVisible());
    QCOMPARE(studio.picture("result").size(), QSize(256, 256));
    QVERIFY(studio.picture("result") != studio.picture("input"));
  }

  void from_an_opened_picture_to_a_saved_result() {
    const QString input = folder_.filePath("<b>ébauche.png");
    const QString output = folder_.filePath("résultat.png");
    QVERIFY(flat({133, 96}, Qt::darkGreen).save(input));
    const Studio studio;
    QVERIFY(studio.settle());
    studio.press("open");
    studio.answer_dialog(input);
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.text("input_caption"),
                    QRegularExpression("^133 × 96, .*<b>ébauche.png$"));

    studio.type("prompt", "snowy forest, at night");
    studio.type("negative", "clouds");
    studio.type("strength", "0.5");
    studio.type("steps", "8");
    studio.type("guidance", "2.5");
    studio.type("seed", "18446744073709551615");
    studio.press("generate");
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.find<Banner>("notices")->text(), "adjusted to 128x96");
    studio.press("export");
    studio.answer_dialog(output.chopped(4));
    QVERIFY(studio.settle());
    QCOMPARE(QImage(output), studio.picture("result"));

    const QString twin = folder_.filePath("twin.png");
    QCOMPARE(QProcess::execute(
                 studio.preferences.engine_command().front(),
                 {"generate", "--image", input, "--prompt", "snowy forest, at night", "--negative",
                  "clouds", "--strength", "0.5", "--steps", "8", "--guidance", "2.5", "--seed",
                  "18446744073709551615", "--output", twin}),
             0);
    QCOMPARE(QImage(output), QImage(twin));
    QCOMPARE(QImage(output).text("parameters"), QImage(twin).text("parameters"));
  }

  void pictures_are_pasted_dropped_and_removed() {
    const Studio studio;
    QVERIFY(studio.hurry());
    QApplication::clipboard()->setText("words");
    studio.press("paste");
    VERIFY_CONTAINS(studio.errors(), "no picture");
    QApplication::clipboard()->setImage(flat({40, 24}, Qt::red));
    studio.press("paste");
    QVERIFY(studio.settle());
    QCOMPARE(studio.picture("input"), flat({40, 24}, Qt::red));
    QCOMPARE(studio.errors(), "");

    const QString path = folder_.filePath("dropped #1.png");
    QVERIFY(flat({16, 32}, Qt::blue).save(path));
    QCOMPARE(studio.drop(path), Qt::CopyAction);
    QCOMPARE(studio.picture("input"), flat({16, 32}, Qt::blue));

    QVERIFY(studio.act("new_text"));
    QVERIFY(!studio.find<QWidget>("strength")->isEnabled());
    studio.press("generate");
    QVERIFY(studio.settle());
    QCOMPARE(studio.picture("result").size(), QSize(256, 256));
  }

  void cancel_drops_the_preview_and_keeps_the_last_result() {
    const Studio studio;
    QVERIFY(studio.hurry());
    studio.press("generate");
    QVERIFY(studio.settle());
    const QImage result = studio.picture("result");
    QVERIFY(studio.start_long_job());
    QTRY_VERIFY(studio.find<QLabel>("status")->text().contains(" left"));
    studio.press("cancel");
    QVERIFY(studio.settle());
    QCOMPARE(studio.find<QLabel>("status")->text(), "Cancelled");
    QCOMPARE(studio.picture("result"), result);
  }

  void bad_input_is_explained_and_costs_nothing() {
    Studio studio;
    QVERIFY(studio.hurry());
    const QImage sketch = studio.picture("input");
    studio.window.open(starter_folder() + "/model_index.json");
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.errors(), "is not a picture");
    QCOMPARE(studio.picture("input"), sketch);

    studio.type("seed", "-3");
    VERIFY_CONTAINS(studio.text("seed_problem"), "seed must be a whole number");
    QVERIFY(!studio.can_press("generate"));
    studio.type("seed", "3");
    studio.press("download");
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.errors(), "HF_HUB_OFFLINE");
    QCOMPARE(studio.find<QComboBox>("model")->currentText(), "starter");

    studio.press("generate");
    QVERIFY(studio.settle());
    studio.press("export");
    studio.answer_dialog(folder_.filePath("result.gif"));
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.errors(), "must end in .png, .jpg or .webp");
    QVERIFY(studio.can_press("export"));
  }

  void a_chosen_model_offers_its_defaults_and_is_remembered() {
    {
      const Studio studio;
      QVERIFY(studio.settle());
      studio.type("steps", "7");
      studio.type("guidance", "4.5");

      studio.find<QAction>("model_folder")->trigger();
      studio.answer_dialog(starter_folder());
      QVERIFY(studio.settle());
      VERIFY_CONTAINS(studio.settings(), R"("steps":7)");
      QCOMPARE(studio.find<Banner>("model_defaults")->text(),
               "You have set steps 7 and guidance 4.5. This model suggests 20 and 3.");
      QVERIFY(studio.act("use_model_defaults"));
      QCOMPARE(studio.find<QDoubleSpinBox>("steps")->value(), 20.0);
      QCOMPARE(studio.find<QDoubleSpinBox>("guidance")->value(), 3.0);
      QVERIFY(!studio.find<Banner>("offer")->isVisible());
    }
    const Studio studio;
    QVERIFY(studio.settle());
    QCOMPARE(QDir(studio.find<QComboBox>("model")->currentText()), QDir(starter_folder()));
  }

  void a_remembered_model_that_is_gone_gives_way_to_the_default() {
    Preferences().set_model(folder_.filePath("unplugged"));
    const Studio studio;
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.errors(), "unplugged");
    QCOMPARE(studio.find<QComboBox>("model")->currentText(), "starter");
    QCOMPARE(studio.find<QDoubleSpinBox>("steps")->value(), 20.0);
    QCOMPARE(studio.preferences.model(), folder_.filePath("unplugged"));
  }

  void the_reason_for_the_cpu_is_shown_until_it_is_dismissed() {
    const QString folder = QString::fromStdString(executable_folder());
    const QStringList with_old_driver{
        "env",
        "CUDA_VISIBLE_DEVICES=",
        "SIMULATED_CUDA=12020",
        "LD_PRELOAD=" + folder + "/../tests/simulated/libnvidia-ml.so.1",
        folder + "/overpaint",
        "engine"};
    const auto shown = [](const QStringList& engine) {
      const Studio studio(engine);
      QStringList texts{studio.settle() ? "" : "no answer"};
      for (const Banner* banner : studio.window.findChildren<Banner*>()) {
        if (!banner->isVisible()) continue;
        texts.append(banner->objectName() +
                     (banner->text().contains("runs on the CPU: ") ? " with the reason" : ""));
        QTest::mouseClick(banner->findChild<QWidget*>("dismiss"), Qt::LeftButton);
      }
      return texts.join("");
    };
    QCOMPARE(shown(with_old_driver), "offer with the reason");
    QCOMPARE(shown(with_old_driver), "");
    QCOMPARE(shown({folder + "/overpaint-simulated", "engine"}), "");
    Preferences().set_known_cpu_reason("another");
    QCOMPARE(shown(with_old_driver), "why_cpu with the reason");
  }

  void generate_during_a_job_queues_another() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QStringList positions;
    connect(studio.find<Generator>(), &Generator::made, this,
            [&] { positions.append(studio.text("status").section('.', 0, 0)); });
    studio.type("count", "3");
    studio.press("generate");
    studio.type("count", "1");
    studio.type("prompt", "snow");
    QVERIFY(studio.act("generate"));
    QCOMPARE(positions,
             QStringList({"Picture 1 of 4", "Picture 2 of 4", "Picture 3 of 4", "Picture 4 of 4"}));
    QCOMPARE(studio.results().size(), 4);
    QCOMPARE(studio.result_settings().prompt, "snow");
  }

  void auto_shows_the_size_that_the_engine_uses() {
    const Studio studio;
    QVERIFY(studio.settle());
    studio.type("steps", "2");
    const auto shown = [&] {
      const auto side = [&](const char* name) {
        return studio.find<QSpinBox>(name)->text().mid(1).toInt();
      };
      return Size{side("width"), side("height")};
    };
    for (const QSize size : {QSize(133, 96), QSize(900, 500)}) {
      QApplication::clipboard()->setImage(flat(size, Qt::red));
      QVERIFY(studio.act("paste"));
      for (const bool has_mask : {false, true}) {
        QVERIFY(!has_mask || studio.use("rectangle_tool", {{20, 20}, {120, 60}}));
        QVERIFY(studio.act("generate"));
        QCOMPARE(shown().text(), studio.result_settings().size->text());
      }
    }
  }

  void the_arrow_keys_weigh_a_word_data() {
    QTest::addColumn<QString>("before");
    QTest::addColumn<int>("presses");
    QTest::addColumn<QString>("after");
    // The cursor stands at the ^, and a second one ends a selection.
    QTest::newRow("word") << "red fo^x, snow" << 2 << "red (fox:1.2), snow";
    QTest::newRow("selection") << "^red fox ^in snow" << -1 << "(red fox:0.9) in snow";
    QTest::newRow("back to plain") << "a (r^ed fox:1.2)" << -2 << "a red fox";
    QTest::newRow("escaped") << R"((^fox \(animal\):1.1))" << 1 << R"((fox \(animal\):1.2))";
    QTest::newRow("lora") << "<lora:i^nk:0.9>" << 2 << "<lora:ink:1.1>";
    QTest::newRow("nothing") << "fox, ^ snow" << 1 << "fox,  snow";
  }

  void the_arrow_keys_weigh_a_word() {
    QFETCH(QString, before);
    QFETCH(const int, presses);
    const Studio studio;
    auto* prompt = studio.find<QPlainTextEdit>("prompt");
    const auto start = static_cast<int>(before.indexOf('^'));
    const auto end = static_cast<int>(before.lastIndexOf('^') - before.count('^') + 1);
    prompt->setPlainText(before.remove('^'));
    QTextCursor cursor = prompt->textCursor();
    cursor.setPosition(start);
    cursor.setPosition(end, QTextCursor::KeepAnchor);
    prompt->setTextCursor(cursor);
    for (int press = 0; press < std::abs(presses); ++press)
      QTest::keyClick(prompt, presses > 0 ? Qt::Key_Up : Qt::Key_Down, Qt::ControlModifier);
    QTEST(prompt->toPlainText(), "after");
  }

  void only_presets_that_paint_are_listed_and_the_active_one_is_named() {
    const Studio studio;
    QVERIFY(studio.settle());
    studio.pick("presets", "Fast draft");
    const auto* presets = studio.find<QPushButton>("presets");
    QCOMPARE(presets->text(), "Fast draft");
    Q_EMIT presets->menu()->aboutToShow();
    QStringList entries;
    for (const QAction* entry : presets->menu()->actions()) {
      if (entry->isCheckable()) entries.append(entry->text() + (entry->isChecked() ? "*" : ""));
    }
    QCOMPARE(entries, QStringList({"Fast draft*", "Restyle", "Second pass", "Sketch to painting",
                                   "Subtle retouch", "Upscale"}));
    studio.type("prompt", "snow");
    QCOMPARE(presets->text(), "Fast draft");
    studio.type("steps", "9");
    QCOMPARE(presets->text(), "Presets");
  }

  void a_dismissed_offer_stays_away() {
    {
      const Studio studio;
      QVERIFY(studio.settle());
      QTest::mouseClick(studio.find<Banner>("offer")->findChild<QWidget*>("dismiss"),
                        Qt::LeftButton);
    }
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(!studio.find<Banner>("offer")->isVisible());
  }

  void a_wrong_engine_command_is_explained_data() {
    QTest::addColumn<QStringList>("command");
    QTest::addColumn<QString>("cause");
    QTest::newRow("missing") << QStringList{"./no-such-engine"} << "could not be started";
    QTest::newRow("exits") << QStringList{"sh", "-c", "echo no route >&2; exit 3"}
                           << "status 3. no route";
    QTest::newRow("chatters") << QStringList{"sh", "-c", "echo Welcome; exec cat"} << "Welcome";
  }

  void a_wrong_engine_command_is_explained() {
    QFETCH(const QStringList, command);
    QFETCH(const QString, cause);
    const Studio studio(command);
    for (int attempt = 0; attempt < 2; ++attempt) {
      QVERIFY(studio.settle());
      VERIFY_CONTAINS(studio.errors(), cause);
      studio.press("generate");
    }
  }
};

const Registered<PaintPageTest> paint_page_suite;

}  // namespace
}  // namespace overpaint

#include "paint_page_test.moc"
