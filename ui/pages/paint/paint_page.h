#pragma once

#include <QTimer>
#include <QWidget>

#include "presets/preset.h"
#include "state/document/document.h"
#include "state/generator.h"

namespace overpaint {

class Banner;
class CanvasPanel;
class Controls;
class DocumentFiles;

class GuideEditor;
class Job;
class JobBar;
class LayerPanel;
class ModelOpener;
class ObjectSelector;
class PictureExporter;
class ResultActions;
class ResultPanel;
class Session;
class Staging;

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
  Staging* const staging;
  GuideEditor* const guides;
  LayerPanel* const layers;
  PictureExporter* const exporter;
  QAction* const enlarge_picture_action;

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
  void connect_canvas();
  void connect_generator();
  void apply_preset(const Preset& preset);
  void apply_description();
  void offer_model_defaults();
  void update_state();
  Request request() const;
  /// The request that made the shown result, with the current engine settings.
  Request result_request() const;
  /// The present settings, with a size that suits the box.
  Request canvas_request() const;
  /// The same, for refining one picture.
  Request refining_request() const;
  int native_side() const;
  int size_step() const;
  /// What Auto stands for; empty if that is not known.
  QSize automatic_size(const Request& asked) const;
  /// Starts the request, or shows why it is invalid. With an artwork, the request paints that.
  /// Without one, it has its own picture.
  void start(const std::function<Request()>& make, Generator::Origin origin = {});
  void generate(bool is_live);
  void remove_object();
  void vary();
  void enlarge_result();
  void enlarge_picture();
  void enlarge(const Request& made_with, const Blob& png, const TiledImage& pixels);
  void upscale();
  Job* follow(Job* job);

  Session& session_;
  Banner* model_defaults_;
  Generator* generator_;
  ObjectSelector* objects_;
  QTimer live_timer_;
  QString described_model_;
  /// What the last preset changed, by the setting's name.
  std::map<std::string, SettingChange> preset_changes_;
};

}  // namespace overpaint
