#pragma once

#include <QTimer>
#include <QWidget>

#include "presets/preset.h"
#include "state/document/document.h"

namespace overpaint {

class Banner;
class CanvasPanel;
class Controls;
class DocumentFiles;
class Generator;
class Job;
class JobBar;
class ModelOpener;
class ResultActions;
class ResultPanel;
class Session;

/// The main page. It connects the controls, the canvas and the results to the engine.
class PaintPage : public QWidget {
  Q_OBJECT

 public:
  PaintPage(Session& session, ResultActions& actions);

  Document* const document;
  Banner* const notices;
  Banner* const errors;
  Controls* const controls;
  JobBar* const job_bar;
  ModelOpener* const opener;
  DocumentFiles* const files;
  CanvasPanel* const canvas;
  ResultPanel* const results;

 Q_SIGNALS:
  /// A job has failed, and this page shows why.
  void failed();
  /// The preset describes a batch or another job, so it belongs on the Batch page.
  void batch_requested(const overpaint::Preset& preset);

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  struct SettingChange {
    Json before;
    Json after;
  };

  void lay_out();
  void connect_document();
  void connect_generator();
  void apply_preset(const Preset& preset);
  void apply_description();
  void offer_model_defaults();
  void update_state();
  Request request() const;
  /// The request that made the shown result, with the current engine settings.
  Request result_request() const;
  /// Starts the request, or shows why it is invalid. Only Generate passes an artwork.
  void start(const std::function<Request()>& make, const std::optional<Artwork>& artwork = {});
  void generate();
  void vary();
  void enlarge();
  void upscale();
  Job* follow(Job* job);

  Session& session_;
  Banner* model_defaults_;
  Generator* generator_;
  QTimer live_timer_;
  QString described_model_;
  /// What the last preset changed, by the setting's name.
  std::map<std::string, SettingChange> preset_changes_;
};

}  // namespace overpaint
