#pragma once

#include <QWidget>

#include "protocol/replies.h"

class QLabel;
class QPushButton;

namespace overpaint {

/// One component of the model: where its weights are and why, and the buttons that move them.
class ComponentRow : public QWidget {
  Q_OBJECT

 public:
  /// Its parts are named as in "load_unet" and "state_unet".
  ComponentRow(const std::string& name, const QColor& colour);

  void show_component(const reply::Status::Component& component);
  /// Offers what the buttons do.
  void show_menu(QPoint global_position);

 Q_SIGNALS:
  /// The action is load, unload, pin or unpin.
  void action_requested(const char* action);
  void quantising_requested(const char* format);

 private:
  QLabel* title_;
  QLabel* state_;
  QLabel* facts_;
  QPushButton* load_;
  QPushButton* unload_;
  QPushButton* pin_;
  QPushButton* quantise_;
  bool is_pinned_ = false;
};

}  // namespace overpaint
