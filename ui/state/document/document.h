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
};

struct ProjectFile {
  /// Empty until the project is saved.
  QString path = {};
  /// Unset if the file is known to differ from the work in hand, but not how.
  std::optional<ProjectContents> contents = {};
};

/// Which project is being worked on.
struct Context {
  /// The gallery's ids of its results, oldest first.
  QList<qint64> results = {};
  /// Shared with a save that is running, which may end after another project has been opened.
  std::shared_ptr<ProjectFile> file = std::make_shared<ProjectFile>();
};

/// The work in hand, and the steps that led to it.
class Document : public QObject {
  Q_OBJECT

 public:
  static constexpr int kMostSteps = 500;
  static constexpr int64_t kMostUndoBytes = int64_t{2} << 30;

  /// What an edit leads to. Undoing it brings back only the parts that it replaced.
  struct Outcome {
    Artwork artwork;
    std::optional<Json> settings = {};
    std::optional<Context> context = {};
  };

  const Artwork& artwork() const { return artwork_; }
  /// As the controls hold them.
  const Json& settings() const { return settings_; }
  const Context& context() const { return context_; }
  const QString& path() const { return context_.file->path; }
  ProjectContents contents() const { return {artwork_, settings_, context_.results}; }
  /// Whether a project differs from its file or, if it has none, has unsaved strokes.
  bool is_modified() const;
  /// While a slow edit is being made, no other is.
  bool is_busy() const { return busy_; }

  void edit(const QString& label, Outcome outcome);
  /// Runs `make` on another thread, and then `use` on this one. Of several, the latest wins.
  void prepare(const std::function<Outcome()>& make,
               const std::function<void(const Outcome&)>& use);
  /// Prepares an edit, and makes it.
  void edit_slowly(const QString& label, const std::function<Outcome()>& make);
  /// Adds a step for something that was done outside the document. It cannot be redone.
  void add_undo(const QString& label, const std::function<void()>& undo);
  void begin_stroke(const QString& label, bool on_mask, const Brush& brush, QPointF point);
  void extend_stroke(QPointF point);
  void end_stroke();

  /// These are no steps of their own.
  void set_settings(const Json& settings);
  void set_results(const QList<qint64>& results);
  /// Records that the project that `file` belongs to has been saved as `saved`.
  void mark_saved(ProjectFile& file, const ProjectFile& saved);
  /// Records that a project or the gallery now has this artwork.
  void mark_strokes_saved(const Artwork& saved);

  /// Empty if there is no such step.
  QString undo_label() const;
  QString redo_label() const;
  void undo();
  void redo();
  void forget_steps();

 Q_SIGNALS:
  /// Part of a stroke.
  void painted(const QRect& area);
  /// A step was finished, undone or redone.
  void artwork_changed();
  /// What can be undone or redone has changed.
  void steps_changed();
  /// Undo or Redo has changed the canvas or the settings.
  void stepped();
  void settings_replaced();
  /// Anything that a project holds has changed.
  void changed();
  void busy_changed();
  void failed(const QString& cause);

 private:
  /// Holds the state on its other side: the earlier one until it is undone.
  struct Step {
    QString label;
    Outcome other;
    int64_t bytes = 0;
    /// Set by `add_undo`, in place of a state.
    std::function<void()> undo = {};
  };

  void exchange(Step& step);
  void set_busy(bool busy);

  Artwork artwork_;
  Json settings_ = Json::object();
  Context context_;
  std::deque<Step> steps_;
  size_t done_ = 0;
  std::optional<Stroke> stroke_;
  Step stroke_step_;
  bool stroke_on_mask_ = false;
  int latest_edit_ = 0;
  bool busy_ = false;
};

}  // namespace overpaint
