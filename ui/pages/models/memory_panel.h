#pragma once

#include <QWidget>

#include "protocol/replies.h"

class QDoubleSpinBox;
class QLabel;
class QPushButton;
class QSpinBox;
class QTreeWidget;

namespace overpaint {

class JobReport;
class MemoryPlot;
class QuantisePanel;
class Session;

/// Shows which components are in memory, with the buttons and limits that change that.
class MemoryPanel : public QWidget {
  Q_OBJECT

 public:
  MemoryPanel(Session& session, JobReport& report);

 private:
  QLayout* make_buttons();
  QLayout* make_limits();
  void show_status(const reply::Status& status);
  void update_buttons();
  void act(const char* action, bool on_all);
  void save_limits();

  Session& session_;
  JobReport& report_;
  QTreeWidget* components_;
  QuantisePanel* quantiser_;
  QPushButton* load_ = nullptr;
  QPushButton* unload_ = nullptr;
  QPushButton* pin_ = nullptr;
  QPushButton* quantise_ = nullptr;
  QDoubleSpinBox* limit_ = nullptr;
  QSpinBox* idle_ = nullptr;
  MemoryPlot* gpu_plot_;
  MemoryPlot* host_plot_;
  QLabel* no_gpu_;
  std::vector<reply::Status::Component> rows_;
};

}  // namespace overpaint
