#pragma once

#include <QObject>
#include <deque>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "state/document/artwork.h"
#include "state/document/stroke.h"

namespace overpaint {

/// What a project's file holds.
struct ProjectContents {
  Artwork artwork;
  Json settings;
  QList<qint64> results;
  PictureFiles references;
  ControlSettings controls;
};

struct ProjectFile {
  /// Empty until the project is saved.
  QString path = {};
  /// Unset if the file is known to differ from the document, but its contents are unknown.
  std::optional<ProjectContents> contents = {};
};

/// The open project's file and results.
struct ProjectContext {
  /// The gallery's ids of its results, oldest first.
  QList<qint64> results = {};
  /// Shared with a save that is running, which may end after another project has been opened.
  std::shared_ptr<ProjectFile> file = std::make_shared<ProjectFile>();
};

/// The artwork and settings that are being edited, with their undo history.
class Document : public QObject {
  Q_OBJECT

 public:
  static constexpr int kMostSteps = 500;
  static constexpr int64_t kMostUndoBytes = int64_t{2} << 30;

  /// The state after an edit. An unset part is left alone, both by the edit and by its undo.
  struct State {
    Artwork artwork;
    std::optional<Json> settings = {};
    std::optional<ProjectContext> context = {};
    std::optional<PictureFiles> references = {};
    std::optional<ControlSettings> controls = {};
  };

  const Artwork& artwork() const { return artwork_; }
  /// The controls' values, which may be invalid.
  const Json& settings() const { return settings_; }
  /// The pictures that the prompt refers to.
  const PictureFiles& references() const { return references_; }
  /// The ControlNets, IP-Adapters and regions, with their pictures.
  const ControlSettings& controls() const { return controls_; }
  const ProjectContext& context() const { return context_; }
  const QString& path() const { return context_.file->path; }
  ProjectContents contents() const {
    return {artwork_, settings_, context_.results, references_, controls_};
  }
  /// True if the project differs from its file or, without a file, has unsaved strokes.
  bool is_modified() const;
  /// True while an edit is being prepared on another thread. Strokes and undo are refused
  /// meanwhile.
  bool is_busy() const { return busy_; }

  void edit(const QString& label, State outcome);
  /// Runs `make` on another thread, and then `use` on this one. A later edit discards the result.
  void prepare(const std::function<State()>& make, const std::function<void(const State&)>& use);
  /// Runs `make` on another thread, and applies its result as an edit.
  void edit_slowly(const QString& label, const std::function<State()>& make);
  /// An edit of the controls. Several in a row with one label are one step, as a slider's are.
  void adjust_controls(const QString& label, const ControlSettings& controls);
  /// Adds a step for something that was done outside the document. It cannot be redone.
  void add_undo(const QString& label, const std::function<void()>& undo);
  void begin_stroke(const QString& label, bool on_mask, const Brush& brush, QPointF point);
  void extend_stroke(QPointF point);
  void end_stroke();

  /// These two changes add no undo step.
  void set_settings(const Json& settings);

  void set_results(const QList<qint64>& results);
  /// Records that the project that `file` belongs to has been saved as `saved`.
  void mark_saved(ProjectFile& file, const ProjectFile& saved);
  /// Records that a project or the gallery now has this artwork.
  void mark_strokes_saved(const Artwork& saved);

  /// The label is empty if there is nothing to undo or redo.
  QString undo_label() const;
  QString redo_label() const;
  void undo();
  void redo();
  void forget_steps();

 Q_SIGNALS:
  /// A stroke in progress has changed this area.
  void painted(const QRect& area);
  /// A step was finished, undone or redone.
  void artwork_changed();
  /// What can be undone or redone has changed.
  void steps_changed();
  /// Undo or Redo has changed the canvas or the settings.
  void stepped();
  void settings_replaced();
  void references_changed();
  void controls_changed();
  /// Anything that a project holds has changed.
  void changed();
  void busy_changed();
  void failed(const QString& cause);

 private:
  /// `other` is the state before the step, or the state after it once the step has been undone.
  struct Step {
    QString label;
    State other;
    int64_t bytes = 0;
    /// Set by `add_undo`, in place of a state.
    std::function<void()> undo = {};
  };

  void exchange(Step& step);
  void set_busy(bool busy);

  Artwork artwork_;
  Json settings_ = Json::object();
  ProjectContext context_;
  PictureFiles references_;
  ControlSettings controls_;
  std::deque<Step> steps_;
  size_t done_ = 0;
  std::optional<Stroke> stroke_;
  Step stroke_step_;
  bool stroke_on_mask_ = false;
  int latest_edit_ = 0;
  bool busy_ = false;
};

}  // namespace overpaint
