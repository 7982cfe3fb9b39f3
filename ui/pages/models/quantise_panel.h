#pragma once

#include <QLabel>
#include <QWidget>

#include "protocol/replies.h"

namespace overpaint {

class Banner;
class JobReport;
class Session;

/// Offers to quantise a component that does not fit, and makes the model use the result.
class QuantisePanel : public QWidget {
  Q_OBJECT

 public:
  QuantisePanel(Session& session, JobReport& report);

  static bool can_quantise(const reply::Status::Component& component);
  /// `format` is a value of the setting `to`.
  void quantise(const std::string& component, const std::string& format);

 private:
  void show_status(const reply::Status& status);
  void show_overlays();
  /// Stores the model's overlays, once the engine has accepted them.
  void set_overlays(const QString& model, const Texts& overlays, const QString& notice);

  Session& session_;
  JobReport& report_;
  Banner* offer_;
  /// What the offer was last made for, so that one that was dismissed stays away.
  std::string offered_;
  QLabel* overlays_;
  QWidget* overlay_row_;
};

}  // namespace overpaint
