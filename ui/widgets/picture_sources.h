// Takes pictures from files, drops and the clipboard.
#pragma once

#include <QFileDialog>
#include <QMimeData>
#include <functional>

#include "settings/request.h"

namespace overpaint {

/// Runs on another thread, and throws InputError unless all of its pictures can be decoded.
using PictureReader = std::function<PictureFiles()>;

PictureReader reader_of(const QStringList& paths);
/// Takes the files of a drop or of the clipboard, or else its pixels.
PictureReader reader_of(const QMimeData* mime);

/// Opens a dialog, and calls `chosen` unless it is cancelled.
void choose_pictures(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                     const std::function<void(const PictureReader&)>& chosen);

/// It is slow, since it decodes the picture.
QImage thumbnail_of(const PictureFile& picture, int side);

}  // namespace overpaint
