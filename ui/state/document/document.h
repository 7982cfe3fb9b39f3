#pragma once

#include <QObject>
#include <deque>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "layers/stroke.h"
#include "state/document/artwork.h"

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

  using Change = std::function<Artwork(const Artwork&)>;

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
  /// An edit of the layers or the mask, which is then unsaved work. `change` may throw InputError,
  /// which is reported by `failed`. The slow form runs it on another thread, after any earlier one.
  void change(const QString& label, const Change& change);
  void change_slowly(const QString& label, const Change& change);
  /// Several of these edits in a row with one label are one step, as a slider's are.
  void adjust(const QString& label, State outcome);
  void adjust_controls(const QString& label, const ControlSettings& controls) {
    adjust(label, {.artwork = artwork_, .controls = controls});
  }
  /// Adds a step for something that was done outside the document. It cannot be redone.
  void add_undo(const QString& label, const std::function<void()>& undo);
  /// Starts a stroke on the layer with that id. If it cannot be painted on, `failed` says why.
  void begin_stroke(const QString& label, int layer, Brush brush, const PenSample& pen);
  void extend_stroke(const PenSample& pen);
  void end_stroke();
  bool is_in_stroke() const { return stroke_ != nullptr; }

  /// These changes add no undo step.
  void choose_layer(int id);
  void set_guide(const std::optional<Guide>& guide);
  /// Takes the guide's file into the controls and the references, as part of the step that drew on
  /// it.
  void store_guide(const Guide& guide, const ControlSettings& controls,
                   const PictureFiles& references);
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
  /// Another layer has become the current one.
  void layer_chosen();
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
  /// The state after an edit that made this artwork.
  State after_change(Artwork artwork) const;
  void set_busy(bool busy);

  Artwork artwork_;
  Json settings_ = Json::object();
  ProjectContext context_;
  PictureFiles references_;
  ControlSettings controls_;
  std::deque<Step> steps_;
  size_t done_ = 0;
  std::unique_ptr<Stroke> stroke_;
  Step stroke_step_;
  int stroke_layer_ = 0;
  int latest_edit_ = 0;
  /// Set while `change_slowly` runs: the changes that follow it.
  std::optional<std::vector<std::pair<QString, Change>>> waiting_;
  bool busy_ = false;
};

}  // namespace overpaint
