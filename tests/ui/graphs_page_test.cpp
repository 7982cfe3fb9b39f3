#include <QLabel>
#include <QTemporaryDir>

#include "ui/studio.h"
#include "widgets/plot.h"

namespace overpaint {
namespace {

class GraphsPageTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void graphs_are_compiled_saved_and_loaded() {
    const QTemporaryDir folder;
    {
      const Studio studio(own_engine());
      QVERIFY(studio.settle());
      studio.show_page("graphs");
      QVERIFY(!studio.can_press("save_graphs"));
      studio.press("compile");
      QTRY_COMPARE(studio.column("graphs", 0), "VAE decoder|VAE encoder|UNet");
      studio.find<QAbstractButton>("graph_vae")->setChecked(false);
      studio.type("graph_size", "128 x 64");
      studio.type("graph_batch", "2\n");
      studio.press("compile");
      QTRY_VERIFY(studio.column("graphs", 2).startsWith("128 × 64, batch 4, 77 tokens|"));
      VERIFY_CONTAINS(studio.column("graphs", 6), "Compiled in");
      studio.press("save_graphs");
      studio.answer_dialog(folder.path());
      QVERIFY(studio.settle());
      QCOMPARE(QDir(folder.path()).entryList({"*.graph"}).size(), 4);

      studio.type("graph_cache", "1\n");
      QTRY_COMPARE(studio.column("graphs", 0), "UNet|VAE decoder|VAE encoder");
      studio.type("graph_cache", "9\n");
      studio.type("graph_size", "wide");
      VERIFY_CONTAINS(studio.text("graph_size_problem"), "WIDTHxHEIGHT");
      QVERIFY(!studio.can_press("compile"));
    }
    const Studio studio(own_engine());
    QVERIFY(studio.hurry());
    studio.press("load_graphs");
    studio.answer_dialog(folder.path());
    QTRY_COMPARE(studio.column("graphs", 6).count("Loaded in"), 4);
    studio.press("generate");
    QVERIFY(studio.settle());
    QTRY_VERIFY(studio.column("graphs", 0).startsWith("VAE decoder|UNet|VAE encoder"));
    QCOMPARE(studio.column("graphs", 6).count("Loaded in"), 4);
  }

  void tuning_plots_each_dispatch_and_is_kept() {
    const Studio studio(own_engine());
    QVERIFY(studio.settle());
    studio.show_page("graphs");
    studio.type("graph_size", "64x64");
    studio.find<QAbstractButton>("graph_vae")->setChecked(false);
    QVERIFY(studio.act("tune"));
    const QString verdict = studio.text("tuning_verdict");
    VERIFY_CONTAINS(verdict, "ms instead of");
    auto* plot = studio.find<QCustomPlot>("tuning_plot");
    for (const int series : {0, 1})
      QCOMPARE(plot->plottable(series)->interface1D()->dataCount(),
               verdict.section(' ', 0, 0).toInt());
    QVERIFY(studio.act("tune"));
    QCOMPARE(studio.text("tuning_verdict"), verdict);
  }

  void verify_shows_both_pictures_and_their_difference() {
    const Studio studio;
    QVERIFY(studio.settle());
    studio.type("steps", "6");
    studio.show_page("graphs");
    studio.press("verify");
    QVERIFY(studio.settle());
    for (const char* name : {"eager_picture", "compiled_picture", "difference_picture"}) {
      QCOMPARE(studio.picture(name).size(), QSize(256, 256));
    }
    VERIFY_CONTAINS(studio.find<QLabel>("verdict")->text(), "differ by 0.00");
    const QString gain =
        QRegularExpression("[0-9.]+ times as fast").match(studio.text("verdict")).captured();
    QVERIFY(!gain.isEmpty());
    Q_EMIT studio.find<Session>()->described();
    VERIFY_CONTAINS(studio.text("verdict"), "last measured here, this model painted " + gain);
  }
};

const Registered<GraphsPageTest> graphs_page_suite;

}  // namespace
}  // namespace overpaint

#include "graphs_page_test.moc"
