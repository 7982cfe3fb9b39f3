#pragma once

#include <QObject>
#include <deque>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "document/artwork.h"
#include "document/stroke.h"

namespace overpaint {

/// Which project is being worked on.
struct Context {
  /// The gallery's ids of its results, oldest first.
  QList<qint64> results = {};
  /// Its file; empty if it has none yet.
  QString path = {};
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
  /// While a slow edit is being made, no other is.
  bool is_busy() const { return busy_; }

  void edit(const QString& label, Outcome outcome);
  /// Runs `make` on another thread, and then `done` on this one. Of several, the latest wins.
  void edit_slowly(
      const QString& label, const std::function<Outcome()>& make,
      const std::function<void()>& done = [] {});
  void begin_stroke(const QString& label, bool on_mask, const Brush& brush, QPointF point);
  void extend_stroke(QPointF point);
  void end_stroke();

  /// These are no steps of their own.
  void set_settings(const Json& settings);
  void set_results(const QList<qint64>& results);
  void set_path(const QString& path);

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
