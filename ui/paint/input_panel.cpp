#include "paint/input_panel.h"

#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>
#include <QImageReader>
#include <QMimeData>

#include "media/picture.h"
#include "paint/picture_column.h"
#include "widgets/background.h"
#include "widgets/labels.h"

namespace overpaint {
namespace {

constexpr int kLargestShownSide = 2048;

struct Opened {
  PictureFile file;
  Size size;
  QImage shown;
};

Opened decode_for_display(const PictureFile& file) {
  const Picture picture = decode_picture(file);
  QImage shown = to_qimage(picture);
  if (std::max(shown.width(), shown.height()) > kLargestShownSide) {
    shown = shown.scaled(kLargestShownSide, kLargestShownSide, Qt::KeepAspectRatio,
                         Qt::SmoothTransformation);
  }
  return {file, picture.size, shown};
}

QString local_path(const QMimeData& mime) { return mime.urls().value(0).toLocalFile(); }

}  // namespace

InputPanel::InputPanel()
    : open_action(make_action(this, "open", tr("&Open…"), QKeySequence::Open,
                              tr("Open a picture to repaint"))),
      paste_action(make_action(this, "paste", tr("&Paste"), QKeySequence::Paste,
                               tr("Repaint the picture in the clipboard"))),
      remove_action(make_action(this, "remove", tr("&Remove"), QKeySequence::New,
                                tr("Remove the picture, and paint from the prompt alone"))),
      view_(new PictureView("input", tr("Open, drop or paste a picture to repaint.\n"
                                        "Without one, the prompt alone is painted."))),
      caption_(aside("input_caption")) {
  lay_out_picture_column(this, tr("Picture"), {open_action, paste_action, remove_action}, view_,
                         caption_);
  remove_action->setEnabled(false);
  connect(open_action, &QAction::triggered, this, &InputPanel::choose_file);
  connect(paste_action, &QAction::triggered, this, [this] {
    const QMimeData* mime = QGuiApplication::clipboard()->mimeData();
    if (mime && can_take(*mime)) return take(*mime);
    Q_EMIT failed(tr("The clipboard holds no picture."));
  });
  connect(remove_action, &QAction::triggered, this, [this] {
    ++latest_read_;
    show_picture(std::nullopt, {}, {});
  });
}

void InputPanel::open(const QString& path) {
  read([name = QFile::encodeName(path).toStdString()] { return read_picture_file(name); });
}

void InputPanel::take(const PictureFile& file) {
  read([file] { return file; });
}

void InputPanel::take(const QMimeData& mime) {
  if (!local_path(mime).isEmpty()) return open(local_path(mime));
  read([image = mime.imageData().value<QImage>()] {
    if (image.isNull()) throw InputError("The pasted picture cannot be read.");
    return PictureFile{"pasted",
                       std::make_shared<const std::string>(encode_png(from_qimage(image)))};
  });
}

bool InputPanel::can_take(const QMimeData& mime) {
  return mime.hasImage() || !local_path(mime).isEmpty();
}

void InputPanel::choose_file() {
  const QString patterns = "*." + QImageReader::supportedImageFormats().join(" *.");
  auto* dialog = new QFileDialog(this, tr("Open a picture"), folder_,
                                 tr("Pictures (%1);;All files (*)").arg(patterns));
  dialog->setFileMode(QFileDialog::ExistingFile);
  dialog->setOption(QFileDialog::HideNameFilterDetails);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& path) {
    folder_ = QFileInfo(path).path();
    open(path);
  });
  dialog->open();
}

void InputPanel::read(const std::function<PictureFile()>& source) {
  const int number = ++latest_read_;
  reading_ = true;
  Q_EMIT reading_started();
  Q_EMIT changed();
  in_background(
      this, [source] { return decode_for_display(source()); },
      [this, number](const Opened& opened) {
        if (number != latest_read_) return;
        const QString name = QFileInfo(QString::fromStdString(opened.file.name)).fileName();
        show_picture(opened.file, opened.shown,
                     name + tr(", %1 × %2").arg(opened.size.width).arg(opened.size.height));
      },
      [this, number](const QString& cause) {
        if (number != latest_read_) return;
        reading_ = false;
        Q_EMIT changed();
        Q_EMIT failed(cause);
      });
}

void InputPanel::show_picture(std::optional<PictureFile> file, const QImage& picture,
                              const QString& caption) {
  file_ = std::move(file);
  reading_ = false;
  view_->set_picture(picture);
  caption_->setText(caption);
  remove_action->setEnabled(file_.has_value());
  Q_EMIT changed();
}

}  // namespace overpaint
