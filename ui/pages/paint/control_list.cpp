#include "pages/paint/control_list.h"

#include <QFileInfo>
#include <QtMath>

#include "state/background.h"
#include "state/text.h"
#include "widgets/fields/editor.h"
#include "widgets/picture_sources.h"

namespace overpaint {
namespace {

constexpr int kControlIconSide = 32;
constexpr int kMostRowsShown = 4;

QString title_of_control(const std::string& setting, const Record& record) {
  const auto* picture = record.find<PictureFile>("image");
  QString source =
      picture ? QFileInfo(text_of(picture->name)).fileName() : QObject::tr("the canvas");
  if (lacks_picture(record)) source = QObject::tr("a missing picture");
  if (setting == "region")
    return QObject::tr("Region: %1")
        .arg(text_of(record.value_or<std::string>("prompt", "")).simplified());
  if (setting == "ip-adapter") return QObject::tr("Picture prompt from %1").arg(source);
  const std::string type = control_type(record);
  return QObject::tr("%1 from %2")
      .arg(type.empty() ? "ControlNet" : title_of_choice(text_of(type)), source);
}

}  // namespace

ControlListView::ControlListView() {
  setObjectName("control_list");
  setToolTip(tr("What steers the picture beside its prompt. Choose one to change it"));
  setIconSize({kControlIconSide, kControlIconSide});
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void ControlListView::show_controls(const ControlSettings& controls) {
  const QSignalBlocker blocker(this);
  places_ = places_in(controls);
  pictures_.resize(places_.size());
  while (count() > std::ssize(places_)) delete takeItem(count() - 1);
  constexpr int kRowHeight = kControlIconSide + 4;
  for (int row = 0; const ControlPlace place : places_) {
    if (row == count()) addItem("");
    const Record& record = record_at(controls, place);
    item(row)->setText(title_of_control(place.setting(), record));
    item(row)->setSizeHint({0, kRowHeight});
    const PictureFile picture =
        record.value_or(place.setting() == "region" ? "mask" : "image", PictureFile());
    if (std::exchange(pictures_[row], picture.bytes) != picture.bytes) {
      item(row)->setIcon({});
      if (picture.bytes) load_thumbnail(picture);
    }
    ++row;
  }
  if (currentRow() < 0) setCurrentRow(count() - 1);
  setFixedHeight(std::min(count(), kMostRowsShown) * kRowHeight + 2 * frameWidth());
  setVisible(count() > 0);
}

void ControlListView::load_thumbnail(const PictureFile& picture) {
  const auto show = [this, picture](const QImage& thumbnail) {
    for (int row = 0; row < count(); ++row) {
      if (pictures_[row] == picture.bytes) item(row)->setIcon(QPixmap::fromImage(thumbnail));
    }
  };
  // A picture that cannot be decoded is reported when its hint is made.
  in_background(
      this, std::bind_front(thumbnail_of, picture, qCeil(kControlIconSide * devicePixelRatioF())),
      show, [](const QString&) {});
}

std::optional<ControlPlace> ControlListView::current_place() const {
  return currentRow() < 0 ? std::nullopt : std::optional(places_.at(currentRow()));
}

void ControlListView::choose(ControlPlace place) {
  setCurrentRow(static_cast<int>(std::ranges::find(places_, place) - places_.begin()));
}

}  // namespace overpaint
