#pragma once

#include <QLabel>
#include <QObject>
#include <QTimer>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "settings/request.h"

namespace overpaint {

class EngineClient;

/// Asks the engine from how much noise img2img would start. That depends on the model's schedule:
/// a strength of 0.5 may mean 91% noise.
class NoiseMeter : public QObject {
  Q_OBJECT

 public:
  NoiseMeter(EngineClient& engine, QObject* parent);

  /// `request` names the model. With an empty `picture`, nothing is shown.
  void read(const Request& request, QSize picture);
  /// How many steps would run; unset until the engine has answered for the latest request.
  std::optional<int> steps() const { return steps_; }

  QLabel* const label;

 Q_SIGNALS:
  void answered();

 private:
  void ask();

  EngineClient& engine_;
  QTimer timer_;
  Json asked_;
  QSize picture_;
  std::optional<int> steps_;
};

}  // namespace overpaint
