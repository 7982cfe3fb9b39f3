#include <QClipboard>
#include <QInputDialog>
#include <QListWidget>
#include <QSlider>

#include "ui/studio.h"

namespace overpaint {
namespace {

/// Adds results whose ids count from 1, made so many days ago, and shows the gallery.
[[nodiscard]] bool show_results(const Studio& studio, const QList<int>& ages) {
  Gallery& gallery = studio.find<Session>()->gallery;
  for (int seed = 1; const int age : ages) {
    Request request;
    request.seed = seed;
    const GeneratedPicture result{make_blob(encode_png(colour_ramps({seed * 64, seed * 64}, seed))),
                                  request};
    gallery.add(
        write_to_gallery(result, gallery.folder(), QDateTime::currentDateTime().addDays(-age)));
    ++seed;
  }
  return studio.settle() && studio.act("page_gallery");
}

void click_result(const Studio& studio, qint64 id, Qt::KeyboardModifiers keys = {}) {
  auto* grid = studio.find<ThumbnailView>("gallery");
  const QModelIndex index =
      grid->results->index(static_cast<int>(grid->results->ids().indexOf(id)));
  QTest::mouseClick(grid->viewport(), Qt::LeftButton, keys, grid->visualRect(index).center());
}

[[nodiscard]] bool give_name(const Studio& studio, const QString& name) {
  studio.find<QInputDialog>()->setTextValue(name);
  studio.find<QInputDialog>()->accept();
  QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  return studio.settle();
}

class GalleryPageTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void results_stand_under_their_days_at_any_size() {
    const Studio studio;
    QVERIFY(show_results(studio, {9, 1, 0, 0}));
    auto* grid = studio.find<ThumbnailView>("gallery");
    QCOMPARE(grid->headings(), QStringList({"Today", "Yesterday",
                                            QLocale().toString(QDate::currentDate().addDays(-9))}));
    const auto place = [&](int row) { return grid->visualRect(grid->results->index(row)); };
    QVERIFY(place(1).top() == place(0).top() && place(2).top() > place(1).bottom() + 10 &&
            place(2).left() == 0);
    studio.find<QSlider>("thumbnail_size")->setValue(90);
    QCOMPARE(place(0).height(), 90);
    for (const auto& [key, id] : {std::pair(Qt::Key_Right, 3),
                                  {Qt::Key_Down, 2},
                                  {Qt::Key_Down, 1},
                                  {Qt::Key_Up, 2},
                                  {Qt::Key_Up, 4}}) {
      QTest::keyClick(grid, key);
      QCOMPARE(grid->current_id(), id);
    }
    click_result(studio, 3);
    click_result(studio, 1, Qt::ShiftModifier);
    QCOMPARE(grid->selected_ids(), QList<qint64>({3, 2, 1}));
  }

  void boards_collect_results_and_are_remembered() {
    {
      const Studio studio;
      QVERIFY(show_results(studio, {0, 0, 0}));
      studio.pick("add_to_board", "Add to a new board…");
      QVERIFY(give_name(studio, "it's <b>R&D"));
      click_result(studio, 1);
      studio.pick("add_to_board", "Add to “it's <b>R&&D”");
    }
    const Studio studio;
    QVERIFY(show_results(studio, {}));
    auto* boards = studio.find<QListWidget>("boards");
    boards->setCurrentRow(1);
    QCOMPARE(boards->currentItem()->text(), "it's <b>R&D (2)");
    QCOMPARE(studio.results("gallery"), QList<qint64>({3, 1}));
    QVERIFY(studio.settle() && studio.act("trash"));
    QCOMPARE(boards->currentItem()->text(), "it's <b>R&D (1)");
    QVERIFY(studio.act("undo_trash") && studio.act("page_gallery"));
    QTRY_COMPARE(studio.results("gallery"), QList<qint64>({3, 1}));
    QVERIFY(studio.act("rename_board") && give_name(studio, "Hills"));
    click_result(studio, 1);
    studio.pick("add_to_board", "Take off “Hills”");
    QCOMPARE(studio.results("gallery"), QList<qint64>({3}));
    QVERIFY(studio.act("delete_board") && studio.answer(QMessageBox::Yes));
    QCOMPARE(boards->count(), 1);
    QCOMPARE(studio.results("gallery").size(), 3);
  }

  void two_results_are_compared_with_linked_zoom() {
    const Studio studio;
    QVERIFY(show_results(studio, {0, 0}));
    QVERIFY(!studio.can_press("compare_two"));
    click_result(studio, 1, Qt::ControlModifier);
    QVERIFY(studio.settle() && studio.act("compare_two"));
    auto* large = studio.find<ResultView>("viewer_picture_1");
    const auto* small = studio.find<ResultView>("viewer_picture_2");
    large->set_zoom(20);
    studio.drag({{64, 64}, {60, 50}}, "viewer_picture_1");
    QCOMPARE(small->zoom(), 40);
    QVERIFY((small->to_view(QPointF(30, 20)) - large->to_view(QPointF(60, 40))).manhattanLength() <=
            1);
    QVERIFY(studio.act("viewer_fit") && small->is_fitted());
  }

  void the_large_view_steps_through_the_results() {
    const Studio studio;
    QVERIFY(show_results(studio, {0, 0}) && studio.act("view_large") && studio.act("viewer_next"));
    VERIFY_CONTAINS(studio.text("viewer_caption_1"), "Seed 1");
    QVERIFY(studio.act("viewer_send_1"));
    QCOMPARE(levels_between(studio.picture("input"), colour_ramps({64, 64}, 1)), 0);
  }

  void a_picture_is_copied_saved_and_dragged_out() {
    const Studio studio;
    QVERIFY(show_results(studio, {0}));
    const QImage result = colour_ramps({64, 64}, 1);
    for (const char* name : {"gallery", "gallery_picture", "input"}) {
      QApplication::clipboard()->clear();
      QContextMenuEvent request(QContextMenuEvent::Keyboard, {}, {});
      QApplication::sendEvent(studio.find<QWidget>(name), &request);
      QVERIFY(studio.act("copy_picture"));
      const bool is_canvas = name == QString("input");
      QCOMPARE(levels_between(QApplication::clipboard()->image(),
                              is_canvas ? studio.picture("input") : result),
               0);
      QVERIFY(!is_canvas ||
              studio.act_on_file("save_picture", QDir::home().filePath("canvas.png")));
      delete studio.window.findChild<QMenu*>("picture_menu");
    }
    QCOMPARE(levels_between(QImage(QDir::home().filePath("canvas.png")), studio.picture("input")),
             0);

    QString dragged;
    connect(studio.find<ResultView>("gallery_picture")->sharing, &PictureSharing::drag_started,
            this, [&](const QMimeData& mime) { dragged = mime.urls().value(0).toLocalFile(); });
    studio.drag({{10, 10}, {40, 40}}, "gallery_picture");
    QVERIFY(dragged.endsWith("/overpaint-1.png"));
    QCOMPARE(levels_between(QImage(dragged), result), 0);
  }
};

const Registered<GalleryPageTest> gallery_page_suite;

}  // namespace
}  // namespace overpaint

#include "gallery_page_test.moc"
