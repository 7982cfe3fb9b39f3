#pragma once

#include <QWidget>

#include "protocol/replies.h"
#include "settings/request.h"

class QCheckBox;
class QLabel;

class QPushButton;
class QSpinBox;
class QTreeWidget;

namespace overpaint {

class Editor;
class JobReport;
class Session;

/// Compiles, saves, loads and verifies the current model's graphs, and lists those in the cache.
class GraphsPage : public QWidget {
  Q_OBJECT

 public:
  explicit GraphsPage(Session& session);

 private:
  QLayout* make_controls();
  CompileRequest shape() const;
  void compile();
  void save(const QString& folder);
  void load(const QString& folder);
  void set_cache_size(int graphs);
  void show_graphs(const reply::Status& status);

  Session& session_;
  JobReport* report_;
  Editor* size_;
  QSpinBox* batch_;
  QLabel* tokens_label_;
  QSpinBox* tokens_;
  QCheckBox* with_vae_;
  QTreeWidget* graphs_;
  QPushButton* save_ = nullptr;
  /// The engine's title for each network that it has named, since a graph may outlive its model.
  std::map<std::string, std::string> network_titles_;
};

}  // namespace overpaint
