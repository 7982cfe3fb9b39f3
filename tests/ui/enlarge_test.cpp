#include <QSlider>

#include "media/resampling.h"
#include "pages/paint/enlarge_dialog.h"
#include "pages/paint/tile_picker.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

/// Saves a Compact upscaler whose weights are all zero, so that it only repeats each pixel.
bool save_doubler(const QString& path) {
  return QProcess::execute(OVERPAINT_PYTHON, {"-c", R"(
import sys
import numpy as np
from safetensors.numpy import save_file
shapes = {"0.weight": (4, 3, 3, 3), "0.bias": 4, "1.weight": 4, "2.weight": (12, 4, 3, 3), "2.bias": 12}
save_file({"body." + name: np.zeros(shape, "f4") for name, shape in shapes.items()}, sys.argv[1])
)",
                                              path}) == 0;
}

QImage preview_in(const Studio& studio) {
  const bool is_ready =
      QTest::qWaitFor([&] { return studio.text("enlarge_status").contains("100%"); }, kPatience);
  return is_ready ? studio.find<QLabel>("enlarge_preview")->pixmap().toImage() : QImage();
}

class EnlargeTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void the_faithful_end_runs_the_librarys_upscaler_alone() {
    QVERIFY(save_doubler(folder_.filePath("doubler.safetensors")));
    Studio studio(own_engine());
    QVERIFY(studio.hurry());
    studio.window.session().library.refresh({.add = folder_.path().toStdString()});
    QVERIFY(studio.act("generate"));
    QTRY_COMPARE_WITH_TIMEOUT(studio.window.session().library.rowCount(), 2, kPatience);
    const QImage doubled = studio.picture("result").scaled(512, 512);

    studio.press("enlarge");
    QCOMPARE(studio.find<QComboBox>("enlarge_upscaler")->currentText(), "doubler");
    studio.type("enlargement", "2");
    studio.find<QSlider>("refine_strength")->setValue(0);
    QCOMPARE(studio.text("enlarged_size"), "512 × 512");
    QCOMPARE(preview_in(studio), doubled.copy(126, 126, 256, 256));
    QTest::mouseClick(studio.find<TilePicker>(), Qt::LeftButton, {}, {1, 1});
    QCOMPARE(preview_in(studio), doubled.copy(0, 0, 256, 256));
    QCOMPARE(studio.results().size(), 1);

    QVERIFY(studio.act("start_enlarge"));
    QCOMPARE(studio.errors() + studio.notices(), "");
    QCOMPARE(studio.picture("result"), doubled);
    QVERIFY(studio.find<QAbstractButton>("compare")->isChecked());
  }

  void a_large_result_is_refined_in_tiles() {
    const Studio studio;
    QVERIFY(studio.hurry());
    QVERIFY(studio.act("generate"));
    const Picture plain = resize_lanczos(from_qimage(studio.picture("result")), {448, 448});
    studio.press("enlarge");
    studio.type("enlargement", "1.75");
    QCOMPARE(preview_in(studio).size(), QSize(256, 256));
    QVERIFY(studio.act("start_enlarge"));
    QCOMPARE(studio.errors() + studio.notices(), "");
    QCOMPARE(studio.result_settings().tile, 256);
    QCOMPARE(studio.result_settings().strength, 0.35);
    QCOMPARE(studio.picture("result").size(), QSize(448, 448));
    QVERIFY(studio.picture("result") != to_qimage(plain));
    QCOMPARE(studio.preferences.number(kEnlargement), 1.75);
  }

  void the_dialog_shows_what_is_wrong_and_cancels() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QVERIFY(studio.act("generate"));
    studio.press("enlarge");
    studio.find<EnlargeDialog>()->choose_upscaler("/no/such/upscaler.pth");
    QTRY_VERIFY_WITH_TIMEOUT(studio.find<Banner>("enlarge_errors")->text().contains("/no/such"),
                             kPatience);
    QVERIFY(studio.act("close_enlarge"));
    QCOMPARE(studio.results().size(), 1);
    QVERIFY(!studio.preferences.layout("upscaler").isValid());
  }

  void a_second_pass_is_painted_and_restored() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    studio.choose("hires-upscaler", "Lanczos: plain scaling");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result").size(), QSize(64, 64));
    QCOMPARE(studio.notices(), "");

    studio.type("hires-scale", "1.5");
    QVERIFY(studio.act("generate"));
    const QImage first = studio.picture("result");
    QCOMPARE(first.size(), QSize(96, 96));
    studio.type("hires-scale", "");
    studio.choose("hires-upscaler", "Automatic");
    for (const char* button : {"recipe", "generate"}) QVERIFY(studio.act(button));
    QCOMPARE(studio.result_settings().hires_upscaler, "lanczos");
    QCOMPARE(studio.picture("result"), first);
  }
};

const Registered<EnlargeTest> results_suite;

}  // namespace
}  // namespace overpaint

#include "enlarge_test.moc"
