#include "widgets/canvas/result_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QStyle>

#include "media/framing.h"
#include "state/background.h"

namespace overpaint {

QImage over_checkerboard(QImage image) {
  if (!image.hasAlphaChannel()) return flattened(std::move(image));
  QImage shown(image.size(), QImage::Format_RGB32);
  QPainter painter(&shown);
  painter.fillRect(shown.rect(), checkerboard());
  painter.drawImage(0, 0, image);
  return shown;
}

ResultView::ResultView(const QString& name, const QString& hint)
    : Viewport(name, hint), sharing(new PictureSharing(this, [this] {
        return result()
                   ? mime_of(result()->png,
                             QString("overpaint-%1.png").arg(result()->request.seed.value_or(0)))
                   : nullptr;
      })) {
  setAccessibleName(tr("Result"));
  // A picture that is all in view needs no panning.
  sharing->may_drag = [this](Qt::KeyboardModifiers keys) {
    return !is_wiping() && !is_space_down() && (is_fitted() || keys.testFlag(Qt::ControlModifier));
  };
}

void ResultView::show_result(const GeneratedPicture& result) {
  load([result] { return result; });
}

void ResultView::show_entry(const std::optional<GalleryEntry>& entry) {
  if (entry) return load([entry] { return read_gallery_entry(*entry); });
  next_ = nullptr;
  is_wanted_ = false;
  take({});
}

void ResultView::set_preview(const QImage& preview) {
  preview_ = preview;
  update();
}

void ResultView::set_comparing(bool comparing) {
  is_comparing_ = comparing;
  if (comparing && loaded_.result && loaded_.before.is_blank() && !is_reading_)
    show_result(*loaded_.result);
  update();
}

void ResultView::load(const std::function<GeneratedPicture()>& source) {
  is_wanted_ = !is_reading_;
  next_ = is_reading_ ? source : nullptr;
  if (std::exchange(is_reading_, true)) return;
  const auto read = [source, with_input = is_comparing_] {
    const GeneratedPicture result = source();
    Loaded loaded{result, TiledImage(over_checkerboard(read_image({"result", result.png}))), {}};
    if (!with_input || (!result.request.image && !result.request.references)) return loaded;
    // An edit by instruction is compared with its first reference.
    const PictureFile& input =
        result.request.image ? *result.request.image : result.request.references->front();
    const Size size{loaded.after.size().width(), loaded.after.size().height()};
    loaded.before = TiledImage(to_qimage(
        overpaint::fit(decode_picture(input), size, result.request.fit.value_or("crop"))));
    return loaded;
  };
  const auto finish = [this, compared = is_comparing_](const Loaded& loaded, const QString& cause) {
    is_reading_ = false;
    if (next_) return load(std::exchange(next_, nullptr));
    if (!is_wanted_) return;
    take(loaded);
    if (!cause.isEmpty()) Q_EMIT failed(cause);
    if (is_comparing_ && !compared) set_comparing(true);
  };
  in_background(
      this, read, [finish](const Loaded& loaded) { finish(loaded, ""); },
      [finish](const QString& cause) { finish({}, cause); });
}

void ResultView::take(const Loaded& loaded) {
  loaded_ = loaded;
  preview_ = {};
  set_picture_area(loaded.after.rect());
  Q_EMIT shown();
}

void ResultView::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  draw_background(painter, !loaded_.result && preview_.isNull());
  if (preview_.isNull()) {
    draw(painter, loaded_.after, event->rect());
    if (is_wiping()) draw_wipe(painter, event->rect());
    return;
  }
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  const QSize fitted = preview_.size().scaled(size() - QSize(20, 20), Qt::KeepAspectRatio);
  painter.drawImage(QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, fitted, rect()),
                    preview_);
}

void ResultView::draw_wipe(QPainter& painter, const QRect& exposed) const {
  const int edge = qRound(wipe_ * width());
  const QRect picture = to_view(QRectF(loaded_.after.rect())).toRect() & rect();
  draw(painter, loaded_.before, exposed & QRect(0, 0, edge, height()));
  draw_wipe_line(painter, edge, picture);
}

void ResultView::mousePressEvent(QMouseEvent* event) {
  Viewport::mousePressEvent(event);
  mouseMoveEvent(event);
}

void ResultView::mouseMoveEvent(QMouseEvent* event) {
  Viewport::mouseMoveEvent(event);
  if (is_wiping() && !is_panning() && event->buttons().testFlag(Qt::LeftButton))
    set_wipe(event->position().x() / width());
}

void ResultView::keyPressEvent(QKeyEvent* event) {
  const double sideways = direction_of(*event).x();
  if (is_wiping() && sideways != 0) return set_wipe(wipe_ + sideways / 20);
  Viewport::keyPressEvent(event);
}

void ResultView::set_wipe(double position) {
  wipe_ = std::clamp(position, 0.0, 1.0);
  update();
}

}  // namespace overpaint
