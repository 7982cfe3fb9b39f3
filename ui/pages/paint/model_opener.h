#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <functional>

#include "protocol/replies.h"

namespace overpaint {

class Banner;
class Job;
class ModelPicker;
class Session;

/// Asks the engine to open the model that the picker names: at startup, on a change, and after the
/// engine is lost. On the first start it also shows the welcome, which offers a published model.
class ModelOpener : public QObject {
  Q_OBJECT

 public:
  /// `follow` shows a job's progress, and its failure in `errors`.
  ModelOpener(Session& session, ModelPicker& picker, Banner& errors,
              std::function<Job*(Job*)> follow);

  /// Returns false if the model's licence must be accepted first.
  bool switch_model(const QString& model);

  Banner* const why_cpu;
  Banner* const offer;

 Q_SIGNALS:
  void folder_requested();
  void catalogue_requested();

 private:
  void ask_for_catalogue();
  void apply_catalogue(const reply::Catalogue& catalogue);
  void welcome(const reply::Catalogue& catalogue);
  Job* describe(const QString& model);
  void offer_to_forget_choices(const QString& model);
  void open_model(const QString& model);
  void offer_downloads(const QString& model, const std::vector<reply::Download>& files);
  /// Downloads the files one by one, and then opens the model.
  void download(const QString& model, std::vector<reply::Download> files);
  void replace_engine(const QString& cause);

  Session& session_;
  ModelPicker& picker_;
  Banner& errors_;
  std::function<Job*(Job*)> follow_;
  QString cpu_reason_;
  bool engine_has_answered_ = false;
  QElapsedTimer since_replaced_;
};

}  // namespace overpaint
