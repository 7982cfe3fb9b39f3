#pragma once

#include "widgets/fields/editor.h"

namespace overpaint {

/// A path that is typed, or chosen in a dialog.
class PathEditor : public LineEditor {
  Q_OBJECT

 public:
  enum Kind : uint8_t { File, Folder, Either };
  /// Whether text that is not an existing path, such as a model's name, is kept as it is.
  enum Names : uint8_t { NoNames, OrName };

  PathEditor(const Setting& setting, const QString& unset, Kind kind, Names names = NoNames);

  Json value() const override;

 private:
  Names names_;
};

}  // namespace overpaint
