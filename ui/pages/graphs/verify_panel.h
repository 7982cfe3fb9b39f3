#pragma once

#include <QWidget>

#include "protocol/replies.h"

class QLabel;
class QPushButton;

namespace overpaint {

class JobReport;
class PictureView;
class Session;

/// Paints the Paint page's picture eagerly and compiled, and shows how the two differ.
class VerifyPanel : public QWidget {
  Q_OBJECT

 public:
  VerifyPanel(Session& session, JobReport& report);

 private:
  void verify();
  /// Shows the gain that was last measured for the current model.
  void show_gain();
  void paint_both(Request request);
  void compare(const reply::Generation& eager, const reply::Generation& compiled);

  Session& session_;
  JobReport& report_;
  QPushButton* verify_;
  QLabel* verdict_;
  PictureView* eager_;
  PictureView* compiled_;
  PictureView* difference_;
  QWidget* pictures_ = nullptr;
};

}  // namespace overpaint
