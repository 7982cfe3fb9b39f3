#include "widgets/picture_sources.h"

#include <QUrl>

#include "base/errors.h"
#include "media/decoding.h"
#include "media/picture.h"
#include "state/text.h"

namespace overpaint {

PictureReader reader_of(const QStringList& paths) {
  return [paths] {
    PictureFiles files;
    for (const QString& path : paths)
      read_image(files.emplace_back(read_picture_file(path.toStdString())));
    return files;
  };
}

PictureReader reader_of(const QMimeData* mime) {
  QStringList paths;
  for (const QUrl& url : mime ? mime->urls() : QList<QUrl>()) {
    if (url.isLocalFile()) paths.append(url.toLocalFile());
  }
  if (!paths.isEmpty()) return reader_of(paths);
  return [image = mime ? mime->imageData().value<QImage>() : QImage()] {
    if (image.isNull()) throw InputError("That is neither a picture nor a picture's file.");
    PictureFiles files{{"pasted", make_blob(encode_png(image))}};
    read_image(files.front());
    return files;
  };
}

void choose_pictures(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                     const std::function<void(const PictureReader&)>& chosen) {
  auto* dialog = new QFileDialog(parent, title, {},
                                 QObject::tr("Pictures (*.%1);;All files (*)")
                                     .arg(text_of(join(picture_extensions(), " *."))));
  dialog->setFileMode(mode);
  dialog->setOption(QFileDialog::HideNameFilterDetails);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::filesSelected, parent,
                   [chosen](const QStringList& paths) { chosen(reader_of(paths)); });
  dialog->open();
}

QImage thumbnail_of(const PictureFile& picture, int side) {
  return flattened(
      read_image(picture).scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation));
}

}  // namespace overpaint
