#pragma once

#include <QWidget>

#include "base/json.h"

namespace overpaint {

class Banner;
class Controls;
class EngineClient;
class InputPanel;
class Job;
class JobBar;
class Preferences;
class ResultPanel;

/// Where pictures are repainted: it joins the controls and the two pictures to the engine.
class PaintPage : public QWidget {
  Q_OBJECT

 public:
  PaintPage(EngineClient& engine, Preferences& preferences);

  InputPanel* const input;
  ResultPanel* const result;
  JobBar* const job_bar;

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void lay_out();
  void update_actions();
  void take_catalogue(const Json& catalogue);
  void offer_published_models(const Json& models);
  void switch_model(const QString& model);
  Job* describe(const QString& model);
  void generate();
  Job* follow(Job* job);

  EngineClient& engine_;
  Preferences& preferences_;
  Controls* controls_;
  Banner* offer_;
  Banner* notices_;
  Banner* errors_;
  bool generating_ = false;
};

}  // namespace overpaint
