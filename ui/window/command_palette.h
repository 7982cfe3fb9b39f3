#pragma once

#include <QDialog>

class QLineEdit;
class QMenuBar;
class QTreeWidget;

namespace overpaint {

/// Finds a command of the menus by words of its name, its menu or its help, and runs it.
class CommandPalette : public QDialog {
  Q_OBJECT

 public:
  CommandPalette(const QMenuBar& menus, QWidget* window);

 protected:
  /// The arrow keys move through the list while the search field has the focus.
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void filter();
  void run_current();

  QLineEdit* search_;
  QTreeWidget* list_;
  /// Each action, and the title of its menu.
  QList<std::pair<QAction*, QString>> commands_;
};

}  // namespace overpaint
