#pragma once

#include "widgets/fields/editor.h"

class QComboBox;

namespace overpaint {

class Session;

/// Chooses among filters, the user's upscalers and the published ones, or any file.
class UpscalerEditor : public Editor {
 public:
  /// `unset` is the first entry's text, and `filters` are some of kResizeFilters.
  UpscalerEditor(Session& session, const Setting& setting, QString unset, QStringList filters);

  Json value() const override;
  void set_value(const Json& value) override;
  /// The first upscaler that needs no download; empty if there is none.
  QString first_installed() const;

 private:
  void fill();
  void choose_file();

  const Session& session_;
  QString unset_;
  QStringList filters_;
  QComboBox* box_;
};

}  // namespace overpaint
