#pragma once

#include <QMainWindow>

#include "engine/session.h"

namespace overpaint {

class PaintPage;
class Preferences;

class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow(const QStringList& engine_command, Preferences& preferences);
  /// The pages go first, since they use the session.
  ~MainWindow() override;

  void open(const QString& picture);
  const EngineClient& engine() const { return session_.engine; }

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  void add_pages();
  void add_menus();

  Session session_;
  QTabWidget* pages_;
  PaintPage* paint_;
};

}  // namespace overpaint
