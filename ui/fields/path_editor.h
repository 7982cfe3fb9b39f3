#pragma once

#include "fields/editor.h"

class QLineEdit;

namespace overpaint {

/// A path that is typed, or chosen in a dialog.
class PathEditor : public Editor {
 public:
  enum Kind : uint8_t { File, Folder, Either, EitherOrName };

  PathEditor(const Setting& setting, const QString& unset, Kind kind);

  Json value() const override;
  void set_value(const Json& value) override;

 private:
  QLineEdit* line_;
  Kind kind_;
};

}  // namespace overpaint
