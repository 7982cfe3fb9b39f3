#pragma once

#include <QWidget>

class QFormLayout;

namespace overpaint {

class Form;
class JobReport;
class Session;

/// The preferences for all projects: folders, the device, memory, the engine and the theme.
class SettingsPage : public QWidget {
  Q_OBJECT

 public:
  explicit SettingsPage(Session& session);

  QAction* const theme_action;

 Q_SIGNALS:
  void model_folder_requested();

 private:
  void add_folders(QFormLayout& rows);
  void add_engine(Form& form);
  void add_results(QFormLayout& rows);
  void add_api(QFormLayout& rows);
  void store_engine_settings(const Form& form);

  Session& session_;
  JobReport* report_;
};

}  // namespace overpaint
