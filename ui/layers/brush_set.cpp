#include "layers/brush_set.h"

#include <QObject>

#include "base/files.h"
#include "base/numbers.h"
#include "base/strings.h"

namespace overpaint {

std::string BrushKind::read() const {
  return read_file(resource_folder() / "brushes" / str(name, ".myb"), kMebibyte);
}

QString BrushKind::preview() const {
  return QString::fromStdString((resource_folder() / "brushes" / str(name, "_prev.png")).string());
}

std::vector<BrushKind> brush_kinds() {
  // resources/CMakeLists.txt lists the same files.
  return {{QObject::tr("Pencil"), "2B_pencil"},
          {QObject::tr("Ink pen"), "pen"},
          {QObject::tr("Calligraphy"), "calligraphy"},
          {QObject::tr("Charcoal"), "charcoal"},
          {QObject::tr("Marker"), "marker_fat"},
          {QObject::tr("Airbrush"), "airbrush"},
          {QObject::tr("Watercolour"), "watercolor_expressive"},
          {QObject::tr("Blender"), "blending"}};
}

}  // namespace overpaint
