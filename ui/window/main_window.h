#pragma once

#include <QMainWindow>

#include "engine/engine_client.h"

namespace overpaint {

class PaintPage;
class Preferences;

class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow(const QStringList& engine_command, Preferences& preferences);

  void open(const QString& picture);
  const EngineClient& engine() const { return engine_; }

 protected:
  void closeEvent(QCloseEvent* event) override;

 private:
  void add_menus();

  Preferences& preferences_;
  EngineClient engine_;
  PaintPage* paint_;
};

}  // namespace overpaint
