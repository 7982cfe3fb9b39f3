#include "paint/result_panel.h"

#include <QFileDialog>
#include <QStandardPaths>

#include "media/picture.h"
#include "paint/picture_column.h"
#include "widgets/background.h"
#include "widgets/labels.h"

namespace overpaint {

ResultPanel::ResultPanel()
    : reuse_action(make_action(this, "reuse", tr("&Use as picture"), {"Ctrl+U"},
                               tr("Repaint this result next"))),
      save_action(make_action(this, "save", tr("&Save…"), QKeySequence::Save,
                              tr("Save the result as a PNG that carries its settings"))),
      view_(new PictureView("result", tr("Press Generate, and the result appears here."))),
      caption_(aside("result_caption")),
      folder_(QStandardPaths::writableLocation(QStandardPaths::PicturesLocation)) {
  lay_out_picture_column(this, tr("Result"), {reuse_action, save_action}, view_, caption_);
  if (!QDir(folder_).exists()) folder_ = QDir::homePath();
  reuse_action->setEnabled(false);
  save_action->setEnabled(false);
  connect(reuse_action, &QAction::triggered, this, [this] { Q_EMIT reuse_requested(file_); });
  connect(save_action, &QAction::triggered, this, &ResultPanel::choose_destination);
}

void ResultPanel::set_result(std::string png, const Request& request, double seconds) {
  const PictureFile file{str("overpaint-", request.seed.value(), ".png"),
                         std::make_shared<const std::string>(std::move(png))};
  const QString caption = tr("%1 × %2, seed %3, %4 s")
                              .arg(request.size.value().width)
                              .arg(request.size.value().height)
                              .arg(request.seed.value())
                              .arg(QLocale().toString(seconds, 'f', 1));
  in_background(
      this, [file] { return QImage::fromData(QByteArrayView(*file.bytes), "png"); },
      [this, file, caption](const QImage& picture) {
        file_ = file;
        picture_ = picture;
        view_->set_picture(picture);
        caption_->setText(caption);
        reuse_action->setEnabled(true);
        save_action->setEnabled(true);
      },
      [this](const QString& cause) { Q_EMIT failed(cause); });
}

void ResultPanel::set_preview(const QImage& preview) { view_->set_picture(preview); }

void ResultPanel::drop_preview() { view_->set_picture(picture_); }

void ResultPanel::choose_destination() {
  auto* dialog = new QFileDialog(this, tr("Save the result"), folder_, tr("PNG pictures (*.png)"));
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix("png");
  dialog->selectFile(QString::fromStdString(file_.name));
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  // A job may finish while the dialog is open, and it is this result that the user means.
  connect(dialog, &QFileDialog::fileSelected, this,
          [this, file = file_](const QString& path) { save(file, path); });
  dialog->open();
}

void ResultPanel::save(const PictureFile& file, const QString& path) {
  folder_ = QFileInfo(path).path();
  in_background(
      this,
      [file, path] {
        const fs::path destination = QFile::encodeName(path).toStdString();
        check_png_destination(destination);
        write_file(destination, *file.bytes);
        return path;
      },
      [this](const QString& written) { Q_EMIT saved(written); },
      [this](const QString& cause) { Q_EMIT failed(cause); });
}

}  // namespace overpaint
