#pragma once

#include <QWidget>

class QLineEdit;
class QMenu;
class QPushButton;

namespace overpaint {

class JobReport;
class LibraryBrowser;
class Session;

/// The model library on the left, and the current model and its memory on the right.
class ModelsPage : public QWidget {
  Q_OBJECT

 public:
  explicit ModelsPage(Session& session);

  /// Asks for a folder, and adds it to the library.
  void add_folder();

 private:
  QLayout* make_library_column();
  void show_library();
  void use_current();
  void download(bool update);
  void pull(const QString& name, bool update);

  Session& session_;
  JobReport* report_;
  LibraryBrowser* browser_;
  QLineEdit* hub_name_;
  QMenu* folders_;
  QPushButton* use_ = nullptr;
  QPushButton* remove_ = nullptr;
};

}  // namespace overpaint
