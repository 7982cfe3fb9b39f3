#include "widgets/thumbnail_view.h"

#include <QPaintEvent>
#include <QPainter>
#include <QScrollBar>

#include "state/text.h"

namespace overpaint {
namespace {

QString day_heading(QDate day) {
  const qint64 age = day.daysTo(QDate::currentDate());
  if (age == 0) return ThumbnailView::tr("Today");
  return age == 1 ? ThumbnailView::tr("Yesterday") : QLocale().toString(day, QLocale::LongFormat);
}

std::unique_ptr<QMimeData> mime_of_entry(const std::optional<GalleryEntry>& entry) {
  if (!entry) return nullptr;
  return mime_of(read_picture_file(entry->file).bytes, text_of(entry->file.filename().string()));
}

}  // namespace

ThumbnailView::ThumbnailView(const QString& name, Gallery& gallery, Shape shape, int side)
    : results(new GalleryModel(gallery, this)),
      sharing(new PictureSharing(
          this, [this, &gallery] { return mime_of_entry(gallery.find(current_id())); })),
      shape_(shape),
      side_(side) {
  setObjectName(name);
  setAccessibleName(tr("Results"));
  setModel(results);
  setFrameShape(NoFrame);
  setTabKeyNavigation(false);
  setSelectionMode(shape == Shape::Grid ? ExtendedSelection : SingleSelection);
  setHorizontalScrollMode(ScrollPerPixel);
  setVerticalScrollMode(ScrollPerPixel);
  // A bar that came and went would change the columns, and so whether it is needed.
  setVerticalScrollBarPolicy(shape == Shape::Grid ? Qt::ScrollBarAlwaysOn : Qt::ScrollBarAlwaysOff);
  connect(results, &GalleryModel::rowsInserted, this, &ThumbnailView::updateGeometries);
  connect(results, &GalleryModel::rowsRemoved, this, &ThumbnailView::updateGeometries);
  connect(results, &GalleryModel::modelReset, this, &ThumbnailView::updateGeometries);
  connect(selectionModel(), &QItemSelectionModel::currentChanged, this, &ThumbnailView::chosen,
          Qt::QueuedConnection);
  connect(results, &GalleryModel::modelReset, this, &ThumbnailView::chosen, Qt::QueuedConnection);
}

void ThumbnailView::set_side(int side) {
  side_ = side;
  updateGeometries();
  scrollTo(currentIndex());
}

qint64 ThumbnailView::current_id() const { return results->ids().value(currentIndex().row()); }

QList<qint64> ThumbnailView::selected_ids() const {
  QList<qint64> ids;
  for (const QModelIndex& index : selectedIndexes()) ids.append(results->ids().at(index.row()));
  return ids;
}

void ThumbnailView::select(qint64 id) {
  selectionModel()->setCurrentIndex(results->index(static_cast<int>(results->ids().indexOf(id))),
                                    QItemSelectionModel::ClearAndSelect);
}

QStringList ThumbnailView::headings() const {
  QStringList texts;
  for (const Section& section : sections_) texts.append(day_heading(section.day));
  return texts;
}

void ThumbnailView::updateGeometries() {
  const int count = results->rowCount();
  const bool is_grid = shape_ == Shape::Grid;
  columns_ = std::max(1, is_grid ? viewport()->width() / side_ : count);
  cell_width_ = is_grid ? std::max(viewport()->width() / columns_, 1) : side_;
  heading_height_ = is_grid ? 2 * fontMetrics().height() : 0;
  sections_.clear();
  int bottom = 0;
  for (int row = 0; row < count; ++row) {
    if (row == 0 || results->day_of(row) != sections_.back().day)
      sections_.push_back({row, 0, bottom += heading_height_, results->day_of(row)});
    if (sections_.back().count++ % columns_ == 0) bottom += side_;
  }
  QScrollBar* bar = is_grid ? verticalScrollBar() : horizontalScrollBar();
  const int page = is_grid ? viewport()->height() : viewport()->width();
  bar->setRange(0, std::max((is_grid ? bottom : count * side_) - page, 0));
  bar->setPageStep(page);
  bar->setEnabled(bar->maximum() > 0);
  bar->setSingleStep(side_ / 4);
  viewport()->update();
}

int ThumbnailView::horizontalOffset() const { return horizontalScrollBar()->value(); }
int ThumbnailView::verticalOffset() const { return verticalScrollBar()->value(); }

QRect ThumbnailView::visualRect(const QModelIndex& index) const {
  if (!index.isValid() || sections_.empty()) return {};
  const Section& section =
      *std::prev(std::ranges::upper_bound(sections_, index.row(), {}, &Section::first));
  const int place = index.row() - section.first;
  return {place % columns_ * cell_width_ - horizontalOffset(),
          section.top + place / columns_ * side_ - verticalOffset(), cell_width_, side_};
}

std::vector<ThumbnailView::Section>::const_iterator ThumbnailView::section_at(int y) const {
  return std::prev(std::ranges::upper_bound(sections_.begin() + 1, sections_.end(),
                                            y + heading_height_, {}, &Section::top));
}

int ThumbnailView::nearest_row(QPoint point) const {
  if (sections_.empty()) return -1;
  point += QPoint(horizontalOffset(), verticalOffset());
  const Section& section = *section_at(point.y());
  const int line = std::clamp((point.y() - section.top) / side_, 0, (section.count - 1) / columns_);
  const int column = std::clamp(point.x() / cell_width_, 0, columns_ - 1);
  return section.first + std::min(line * columns_ + column, section.count - 1);
}

QModelIndex ThumbnailView::indexAt(const QPoint& point) const {
  const QModelIndex nearest = results->index(nearest_row(point));
  return visualRect(nearest).contains(point) ? nearest : QModelIndex();
}

void ThumbnailView::scrollTo(const QModelIndex& index, ScrollHint) {
  if (!index.isValid()) return;
  const QRect place = visualRect(index).adjusted(0, -heading_height_, 0, 0);
  const auto reveal = [](QScrollBar* bar, int start, int excess) {
    bar->setValue(bar->value() + std::min(start, std::max(excess, 0)));
  };
  reveal(horizontalScrollBar(), place.left(), place.right() + 1 - viewport()->width());
  reveal(verticalScrollBar(), place.top(), place.bottom() + 1 - viewport()->height());
}

QModelIndex ThumbnailView::moveCursor(CursorAction action, Qt::KeyboardModifiers) {
  const int last = results->rowCount() - 1;
  const int row = currentIndex().row();
  if (row < 0 || action == MoveHome) return results->index(0);
  if (action == MoveEnd) return results->index(last);
  if (action == MoveLeft || action == MovePrevious) return results->index(std::max(row - 1, 0));
  if (action == MoveRight || action == MoveNext) return results->index(std::min(row + 1, last));
  const int distance =
      action == MoveUp || action == MoveDown ? side_ + heading_height_ / 2 : viewport()->height();
  const int sign = action == MoveUp || action == MovePageUp ? -1 : 1;
  return results->index(
      nearest_row(visualRect(currentIndex()).center() + QPoint(0, sign * distance)));
}

void ThumbnailView::setSelection(const QRect& corners,
                                 QItemSelectionModel::SelectionFlags command) {
  const int from = indexAt(corners.topLeft()).row();
  const int to = indexAt(corners.bottomRight()).row();
  const int first = from < 0 || to < 0 ? std::max(from, to) : std::min(from, to);
  selectionModel()->select(
      QItemSelection(results->index(first), results->index(std::max(from, to))), command);
}

void ThumbnailView::paintEvent(QPaintEvent* event) {
  if (sections_.empty()) return;
  QPainter painter(viewport());
  painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
  const QRect exposed = event->rect();
  for (int row = nearest_row(exposed.topLeft()), last = nearest_row(exposed.bottomRight());
       row <= last; ++row)
    draw_thumbnail(painter, results->index(row));
  if (shape_ == Shape::Row) return;
  QFont bold = font();
  bold.setBold(true);
  painter.setFont(bold);
  painter.setPen(palette().text().color());
  for (auto section = section_at(verticalOffset()); section != sections_.end(); ++section) {
    const QRect line(8, section->top - heading_height_ - verticalOffset(), width(),
                     heading_height_);
    if (line.top() > exposed.bottom()) break;
    painter.drawText(line, Qt::AlignVCenter, day_heading(section->day));
  }
}

void ThumbnailView::draw_thumbnail(QPainter& painter, const QModelIndex& index) const {
  const auto thumbnail = index.data(Qt::DecorationRole).value<QPixmap>();
  const QSize size = thumbnail.size().scaled(side_ - 10, side_ - 10, Qt::KeepAspectRatio);
  const QRect place =
      QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, size, visualRect(index));
  painter.drawPixmap(place, thumbnail);
  const bool is_selected = selectionModel()->isSelected(index);
  if (is_selected || (hasFocus() && index == currentIndex())) {
    painter.setPen(
        {palette().brush(QPalette::Active, QPalette::Highlight), is_selected ? 3.0 : 1.0});
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(QRectF(place).adjusted(-2.5, -2.5, 2.5, 2.5), 3, 3);
  }
  if (!index.data(GalleryModel::kStarredRole).toBool()) return;
  const QRect badge(place.right() - 22, place.top() + 4, 19, 19);
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(0, 0, 0, 170));
  painter.drawEllipse(badge);
  painter.setPen(QColor(0xffd34d));
  painter.drawText(badge, Qt::AlignCenter, "★");
}

}  // namespace overpaint
