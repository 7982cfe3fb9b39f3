#pragma once

#include <QString>
#include <vector>

namespace overpaint {

/// One of the MyPaint brushes that come with the studio.
struct BrushKind {
  QString title;
  /// The name of its files, without their endings.
  const char* name;

  /// Its JSON. Throws InputError.
  std::string read() const;
  /// The path of MyPaint's picture of it.
  QString preview() const;
};

std::vector<BrushKind> brush_kinds();

}  // namespace overpaint
