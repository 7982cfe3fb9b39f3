#pragma once

#include <QWidget>

#include "base/json.h"
#include "settings/request.h"

namespace overpaint {

class Banner;
class Controls;
class InputPanel;
class Job;
class JobBar;
class ResultPanel;
class Session;

/// Where pictures are repainted: it joins the controls and the two pictures to the engine.
class PaintPage : public QWidget {
  Q_OBJECT

 public:
  explicit PaintPage(Session& session);

  InputPanel* const input;
  ResultPanel* const result;
  JobBar* const job_bar;

 Q_SIGNALS:
  /// A job has failed, and this page shows why.
  void failed();
  void folder_wanted();

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void lay_out();
  void update_actions();
  void take_catalogue(const Json& catalogue);
  void say_why_on_cpu(const QString& reason);
  void offer_published_models(const Json& models);
  void switch_model(const QString& model);
  Job* describe(const QString& model);
  void offer_to_forget_choices(const QString& model);
  Request request() const;
  void generate();
  Job* follow(Job* job);

  Session& session_;
  Controls* controls_;
  Banner* why_cpu_;
  Banner* offer_;
  Banner* notices_;
  Banner* errors_;
  bool generating_ = false;
};

}  // namespace overpaint
