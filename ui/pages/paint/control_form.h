#pragma once

#include "state/control_models.h"
#include "widgets/fields/form.h"

class QComboBox;

namespace overpaint {

/// Edits the fields of one ControlNet, IP-Adapter or region, except for its pictures.
class ControlForm : public Form {
  Q_OBJECT

 public:
  /// `setting` is the name of the list, and the editors are named as in "control_strength".
  explicit ControlForm(const std::string& setting);

  void show_record(const Record& record, const std::vector<ControlModel>& models);
  /// Returns the record with the form's values. Throws InputError.
  Record applied_to(Record record) const;

 private:
  void add_choice(const char* field, const QString& label, const QString& unset);
  void add_name(const char* field, const QString& label, const QString& unset);
  void add_slider(const char* field, const QString& label, double most, double step,
                  double fallback);
  void show_models(const std::string& file, const std::vector<ControlModel>& models);

  const Setting& list_;
  /// Null for regions.
  QComboBox* model_ = nullptr;
};

}  // namespace overpaint
