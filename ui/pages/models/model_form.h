#pragma once

#include <QWidget>
#include <map>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace overpaint {

class JobReport;
class Session;

/// Shows what was detected about the current model and why, and lets the user override it.
/// Overrides are stored for each model, once the engine has accepted them.
class ModelForm : public QWidget {
  Q_OBJECT

 public:
  ModelForm(Session& session, JobReport& report);

 private:
  QComboBox* add_override(const char* setting, const QString& label, QLabel* finding);
  QLineEdit* add_file(const char* setting, const QString& label, const QString& hint,
                      const QString& kind);
  void change(const std::string& setting, const QString& text);
  void show_model();

  Session& session_;
  JobReport& report_;
  QFormLayout* form_;
  /// The row of each setting.
  std::map<std::string, QLayout*> rows_;

  QLabel* remarks_;
  QLabel* family_finding_;
  QLabel* prediction_finding_;
  QLabel* variant_finding_;
  QComboBox* family_;
  QComboBox* prediction_;
  QComboBox* variant_;
  QLineEdit* text_encoder_;
  QLineEdit* vae_;
  QLineEdit* refiner_;
};

}  // namespace overpaint
