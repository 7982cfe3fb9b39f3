#include "widgets/picture_sharing.h"

#include <QApplication>
#include <QClipboard>
#include <QDrag>
#include <QMessageBox>
#include <QMouseEvent>
#include <QTemporaryDir>
#include <QUrl>

#include "base/files.h"
#include "media/picture.h"
#include "state/background.h"
#include "widgets/parts.h"
#include "widgets/save_dialog.h"

namespace overpaint {
namespace {

constexpr int kDragIconSide = 96;

/// It lasts until the studio closes, since another program may read a file long after the drop.
QString drag_folder() {
  static const QTemporaryDir folder;
  return folder.path();
}

/// Writes its file only when another program asks for one.
class PngMimeData : public QMimeData {
 public:
  PngMimeData(Blob png, QString name) : png_(std::move(png)), name_(std::move(name)) {
    setImageData(read_image({"picture", png_}));
    setData("image/png", QByteArray::fromStdString(*png_));
  }

  QStringList formats() const override { return QMimeData::formats() << kFileList; }

 protected:
  QVariant retrieveData(const QString& format, QMetaType type) const override {
    if (format != kFileList) return QMimeData::retrieveData(format, type);

    const fs::path file = fs::path(drag_folder().toStdString()) / sha256_text(*png_).substr(0, 12) /
                          name_.toStdString();
    try {
      make_folder(file.parent_path());
      if (!fs::exists(file)) write_file(file, *png_);
    } catch (const Error&) {
      // The pixels are still on offer.
      return {};
    }
    return QVariantList{QUrl::fromLocalFile(text_of(file.string()))};
  }

 private:
  static constexpr const char* kFileList = "text/uri-list";
  Blob png_;
  QString name_;
};

}  // namespace

std::unique_ptr<QMimeData> mime_of(const QImage& image) {
  if (image.isNull()) return nullptr;
  auto mime = std::make_unique<QMimeData>();
  mime->setImageData(image);
  return mime;
}

std::unique_ptr<QMimeData> mime_of(const Blob& png, const QString& name) {
  return std::make_unique<PngMimeData>(png, name);
}

bool is_dragged_file(const QString& path) { return path.startsWith(drag_folder() + '/'); }

PictureSharing::PictureSharing(QWidget* view, Source source)
    : QObject(view), view_(view), source_(std::move(source)) {
  view->installEventFilter(this);
  if (const auto* list = qobject_cast<QAbstractScrollArea*>(view))
    list->viewport()->installEventFilter(this);
}

bool PictureSharing::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::KeyPress &&
      static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy)) {
    copy();
    return true;
  }
  if (event->type() == QEvent::ContextMenu) {
    const auto& request = *static_cast<QContextMenuEvent*>(event);
    if (request.reason() != QContextMenuEvent::Mouse || may_show_menu())
      show_menu(request.globalPos());
    return true;
  }
  if (event->type() == QEvent::MouseButtonRelease) press_.reset();
  if (event->type() != QEvent::MouseButtonPress && event->type() != QEvent::MouseMove) return false;
  const auto& mouse = *static_cast<QMouseEvent*>(event);
  if (mouse.button() == Qt::LeftButton && may_drag(mouse.modifiers())) press_ = mouse.position();
  if (event->type() != QEvent::MouseMove || !press_) return false;
  if ((mouse.position() - *press_).manhattanLength() >= QApplication::startDragDistance())
    drag(*static_cast<QWidget*>(watched), mouse);
  return true;
}

std::unique_ptr<QMimeData> PictureSharing::picture() const try {
  return source_();
} catch (const Error& error) {
  show_error(error.what());
  return nullptr;
}

void PictureSharing::show_error(const QString& cause) const {
  auto* box = new QMessageBox(QMessageBox::Warning, "Overpaint", cause, QMessageBox::Close, view_);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

void PictureSharing::copy() const {
  if (std::unique_ptr<QMimeData> mime = picture())
    QApplication::clipboard()->setMimeData(mime.release());
}

void PictureSharing::save() const {
  const std::unique_ptr<QMimeData> mime = picture();
  if (!mime) return;
  ask_where_to_save(
      view_, tr("Save the picture"), "picture.png",
      "PNG (*.png);;JPEG (*.jpg *.jpeg);;WebP (*.webp)",
      [this, image = mime->imageData().value<QImage>()](const QString& path) {
        const auto write = [image, file = path.toStdString()] {
          write_file(file, encode_for(file, image, image.text("parameters").toStdString()));
          return true;
        };
        in_background(
            view_, write, [](bool) {}, std::bind_front(&PictureSharing::show_error, this));
      });
}

void PictureSharing::show_menu(QPoint place) {
  auto* menu = new QMenu(view_);
  menu->setObjectName("picture_menu");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction(tr("&Copy"), this, &PictureSharing::copy)->setObjectName("copy_picture");
  menu->addAction(tr("Save &as…"), this, &PictureSharing::save)->setObjectName("save_picture");
  menu->addSeparator();
  menu->addActions(actions);
  menu->popup(place);
}

void PictureSharing::drag(QWidget& pressed, const QMouseEvent& event) {
  press_.reset();
  std::unique_ptr<QMimeData> mime = picture();
  if (!mime) return;
  Q_EMIT drag_started(*mime);
  auto* dragging = new QDrag(view_);
  dragging->setPixmap(QPixmap::fromImage(
      mime->imageData().value<QImage>().scaled(kDragIconSide, kDragIconSide, Qt::KeepAspectRatio)));
  dragging->setMimeData(mime.release());
  // A drag swallows the button's release. This one is outside the view, so it is no click.
  QMouseEvent release(QEvent::MouseButtonRelease, {-1, -1}, event.globalPosition(), Qt::LeftButton,
                      {}, {});
  QApplication::sendEvent(&pressed, &release);
  dragging->exec(Qt::CopyAction);
}

}  // namespace overpaint
