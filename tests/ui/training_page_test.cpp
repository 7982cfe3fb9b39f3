#include "ui/studio.h"
#include "widgets/plot.h"

namespace overpaint {
namespace {

int points_of(const Studio& studio, int curve) {
  return studio.find<QCustomPlot>("train_plot")->graph(curve)->dataCount();
}

class TrainingPageTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void a_run_is_queued_paused_plotted_opened_and_used() {
    const QTemporaryDir folder;
    {
      const Studio studio;
      QVERIFY(studio.settle());
      studio.show_page("training");
      studio.press("start_training");
      VERIFY_CONTAINS(studio.find<Banner>("train_errors")->text(), "needs a name");
      studio.press("train_sample");
      studio.type("train_output", folder.path());
      studio.type("train_size", "64x64");
      studio.press("start_training");

      QTRY_VERIFY_WITH_TIMEOUT(studio.text("train_status").startsWith("Done"), kPatience);
      QCOMPARE(studio.column("queue", 1), "Latent adapter");
      QTRY_COMPARE(points_of(studio, 1), 20);
    }

    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    studio.show_page("training");
    QVERIFY(studio.act_on_file("open_run", folder.filePath("sample.csv")));
    for (const int curve : {0, 1, 2}) QCOMPARE(points_of(studio, curve), 20);
    for (const char* name : {"train_prediction", "train_target"})
      QCOMPARE(studio.picture(name).size(), QSize(128, 128));

    studio.type("train_train-steps", "100000");
    studio.press("start_training");
    QTRY_VERIFY_WITH_TIMEOUT(points_of(studio, 0) > 20, kPatience);
    studio.press("pause_training");
    VERIFY_CONTAINS(studio.text("train_status"), "Paused");
    const int paused_at = points_of(studio, 0);
    studio.press("pause_training");
    QTRY_VERIFY_WITH_TIMEOUT(points_of(studio, 0) > paused_at + 5, kPatience);
    studio.press("cancel_training");
    VERIFY_CONTAINS(studio.text("train_status"), "Cancelled");

    studio.show_page("paint");
    QVERIFY(studio.act("generate"));
    const QString adapter = folder.filePath("sample_e0.1K.safetensors");
    studio.type("upscaler", adapter);
    studio.press("enlarge");
    QVERIFY(studio.act("start_enlarge"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.picture("result").size(), QSize(96, 96));
    QCOMPARE(studio.result_settings().upscaler.value_or(""), adapter.toStdString());
  }

  void enlarging_four_times_asks_for_the_model_that_settings_names() {
    const Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QVERIFY(studio.act("generate"));
    studio.type("upscaling_model", "someone/upscaler");
    QCOMPARE(studio.preferences.upscaling_model(), "someone/upscaler");
    studio.type("upscaling_model", "/no/such/upscaler");
    QVERIFY(studio.act("upscale"));
    VERIFY_CONTAINS(studio.errors(), "/no/such/upscaler");
  }
};

const Registered<TrainingPageTest> training_page_suite;

}  // namespace
}  // namespace overpaint

#include "training_page_test.moc"
