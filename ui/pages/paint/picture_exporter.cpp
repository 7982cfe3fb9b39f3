#include "pages/paint/picture_exporter.h"

#include "media/picture.h"
#include "state/background.h"
#include "state/files/openraster.h"
#include "state/files/psd.h"
#include "state/store/preferences.h"
#include "widgets/actions.h"
#include "widgets/export_dialog.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

QStringList export_artwork(const Artwork& artwork, const QString& name) {
  const fs::path path = name.toStdString();
  const QString suffix = QFileInfo(name).suffix().toLower();
  if (suffix == "psd") return write_psd(path, artwork);
  if (suffix == "ora") {
    write_openraster(path, artwork);
  } else if (QStringList{"png", "jpg", "jpeg", "webp"}.contains(suffix)) {
    write_file(path, encode_for(path, artwork.picture(), ""));
  } else {
    throw InputError("The name ", path.filename(), " must end in .png, .jpg, .webp, .ora or .psd.");
  }
  return {};
}

}  // namespace

PictureExporter::PictureExporter(Document& document, Preferences& preferences, QWidget* page)
    : QObject(page),
      action(make_action(
          this, "export_picture", tr("Export the &picture…"), {"Ctrl+Alt+E"},
          tr("Save the canvas as a PNG, JPEG or WebP, or with its layers as OpenRaster or PSD"),
          [this] { choose_destination(); })),
      document_(document),
      preferences_(preferences),
      page_(page) {
  action->setEnabled(false);
  connect(&document, &Document::artwork_changed, this,
          [this] { action->setEnabled(!document_.artwork().is_empty()); });
}

void PictureExporter::choose_destination() {
  const QString filters =
      tr("PNG (*.png);;JPEG (*.jpg *.jpeg);;WebP (*.webp);;OpenRaster, with layers "
         "(*.ora);;Photoshop, with layers (*.psd)");
  ask_where_to_export(
      page_, tr("Export the picture"), filters, "", preferences_, [this](const QString& path) {
        const auto report = [=, this](const QStringList& notices) {
          for (const QString& text : notices) Q_EMIT notice(text);
          Q_EMIT exported(path);
        };
        in_background(this, std::bind_front(export_artwork, document_.artwork(), path), report,
                      [this](const QString& cause) { Q_EMIT failed(cause); });
      });
}

}  // namespace overpaint
