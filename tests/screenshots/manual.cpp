#include "screenshots/manual.h"

#include <QPainter>
#include <QScrollArea>

#include "base/errors.h"
#include "pages/paint/enlarge_dialog.h"

namespace overpaint {
namespace {

constexpr QSize kWindowSize(1280, 800);

QImage side_by_side(const QList<QImage>& pictures) {
  constexpr int kGap = 8;
  const QSize each = pictures.front().size();
  const int count = static_cast<int>(pictures.size());
  QImage strip = flat({count * (each.width() + kGap) - kGap, each.height()}, Qt::white);
  QPainter painter(&strip);
  for (int index = 0; index < count; ++index)
    painter.drawImage(index * (each.width() + kGap), 0, pictures[index]);
  return strip;
}

QImage enlarge_dialog(const Studio& studio) {
  studio.press("enlarge");
  studio.type("enlargement", "2");
  require(
      QTest::qWaitFor([&] { return studio.text("enlarge_status").contains("100%"); }, kPatience));
  auto* dialog = studio.find<EnlargeDialog>();
  const QImage picture = dialog->grab().toImage();
  dialog->reject();
  return picture;
}

QImage control_panel(Studio& studio) {
  require(studio.act("open_sample") && studio.answer(QMessageBox::Discard));
  require(studio.act("control_fold") && studio.act("control_from_canvas"));
  require(QTest::qWaitFor([&] { return !studio.find<Canvas>()->hint().isNull(); }, kPatience));
  for (QScrollArea* area : studio.window.findChildren<QScrollArea*>())
    area->ensureWidgetVisible(studio.find<QWidget>("control_high"), 0, 120);
  return screenshot_of(studio, kWindowSize);
}

}  // namespace

void require(bool has_worked) {
  if (!has_worked) throw Error("The studio did not finish a step.");
}

QImage screenshot_of(Studio& studio, QSize size) {
  studio.window.resize(size);
  // The first drawing starts the reading of thumbnails.
  for (int pass = 0; pass < 2; ++pass) {
    QTest::qWait(60);
    studio.window.repaint();
    require(studio.settle());
  }
  return studio.window.grab().toImage();
}

void save_picture(const QImage& picture, const QString& path) {
  write_file(path.toStdString(), encode_png(picture));
}

void photograph_for_manual(Studio& studio, const QDir& folder) {
  save_picture(screenshot_of(studio, kWindowSize), folder.filePath("first-start.png"));
  QTest::mouseClick(studio.find<Banner>("offer")->findChild<QWidget*>("dismiss"), Qt::LeftButton);
  const QImage sketch = studio.picture("input");

  studio.type("seed", "1");
  studio.type("count", "3");
  require(studio.act("generate") && studio.act("accept_result"));
  const QImage repainted = studio.picture("input");

  studio.type("count", "1");
  studio.type("strength", "1");
  require(studio.use("rectangle_tool", {{0, 0}, {256, 70}}) && studio.act("generate"));
  save_picture(screenshot_of(studio, kWindowSize), folder.filePath("studio.png"));
  save_picture(side_by_side({sketch, repainted, studio.picture("result")}),
               folder.filePath("before-and-after.png"));

  save_picture(enlarge_dialog(studio), folder.filePath("enlarge.png"));
  save_picture(control_panel(studio), folder.filePath("control.png"));
}

}  // namespace overpaint
