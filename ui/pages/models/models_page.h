#pragma once

#include <QWidget>

#include "protocol/replies.h"

class QLineEdit;
class QMenu;
class QPushButton;
class QTabWidget;

namespace overpaint {

class JobReport;
class LibraryBrowser;
class Session;

/// The installed and the published models on the left, and the one in use with its memory on the
/// right.
class ModelsPage : public QWidget {
  Q_OBJECT

 public:
  explicit ModelsPage(Session& session);

  /// Asks for a folder, and adds it to the library.
  void add_folder();
  void show_catalogue();

 private:
  QWidget* make_library();
  QWidget* make_catalogue();
  QWidget* make_current_model();
  void show_library();
  void use_current();
  void download(const QString& name, bool is_update);
  void show_download(const QString& name, const reply::Pull& pulled);

  Session& session_;
  JobReport* report_;
  QTabWidget* tabs_;
  LibraryBrowser* browser_;
  QLineEdit* hub_name_;
  QMenu* folders_;
  QPushButton* use_ = nullptr;
  QPushButton* remove_ = nullptr;
};

}  // namespace overpaint
