#pragma once

#include <QWidget>

#include "protocol/replies.h"

class QDoubleSpinBox;
class QSpinBox;

namespace overpaint {

class ComponentRow;
class JobReport;
class MemoryBar;
class QuantisePanel;
class Session;

/// Shows which components are in memory, with the buttons and limits that change that.
class MemoryPanel : public QWidget {
  Q_OBJECT

 public:
  MemoryPanel(Session& session, JobReport& report);

 private:
  QLayout* make_limits();
  void show_status(const reply::Status& status);
  void make_rows(const Texts& names);
  /// An empty component stands for all of them.
  void act(const char* action, const std::string& component);
  void save_limits();

  Session& session_;
  JobReport& report_;
  QuantisePanel* quantiser_;
  QDoubleSpinBox* limit_ = nullptr;
  QSpinBox* idle_ = nullptr;
  MemoryBar* gpu_bar_;
  MemoryBar* host_bar_;
  QWidget* components_;
  QList<ComponentRow*> rows_;
  /// The component of each row.
  Texts names_;
};

}  // namespace overpaint
