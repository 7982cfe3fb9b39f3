#include <QClipboard>
#include <QDoubleSpinBox>

#include "base/files.h"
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
    VERIFY_CONTAINS(studio.text("input_caption"), "<b>ébauche.png, 133 × 96");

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
    studio.press("generate");
    VERIFY_CONTAINS(studio.errors(), "seed must be a whole number");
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
      studio.press("another_model");
      QCOMPARE(studio.find<QComboBox>("model")->currentText(), "");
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
    const QStringList without_gpu{"env", "CUDA_VISIBLE_DEVICES=", folder + "/overpaint", "engine"};
    const auto reason = [](const QStringList& engine) {
      const Studio studio(engine);
      auto* banner = studio.find<Banner>("why_cpu");
      const QString text = studio.settle() ? banner->text() : "no answer";
      QTest::mouseClick(banner->findChild<QWidget*>("dismiss"), Qt::LeftButton);
      return text;
    };
    QCOMPARE(reason({folder + "/overpaint-simulated", "engine"}), "");
    VERIFY_CONTAINS(reason(without_gpu), "Overpaint runs on the CPU: ");
    QCOMPARE(reason(without_gpu), "");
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
