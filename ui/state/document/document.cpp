#include "state/document/document.h"

#include "settings/controls.h"
#include "state/background.h"

namespace overpaint {
namespace {

bool differ(const Artwork& first, const Artwork& second) {
  return !first.is_copy_of(second) ||
         (first.guide && second.guide && first.guide->layer != second.guide->layer);
}

}  // namespace

bool Document::is_modified() const {
  if (path().isEmpty()) return artwork_.has_unsaved_strokes;
  const std::optional<ProjectContents>& saved = context_.file->contents;
  if (!saved || !artwork_.is_copy_of(saved->artwork) || context_.results != saved->results ||
      !same_pictures(references_, saved->references) || !same_controls(controls_, saved->controls))
    return true;
  // The controls name no model until the engine has opened one.
  Json present = settings_;
  Json stored = saved->settings;
  if (!present.contains("model") || !stored.contains("model")) {
    present.erase("model");
    stored.erase("model");
  }
  return present != stored;
}

void Document::edit(const QString& label, State outcome) {
  end_stroke();
  ++latest_edit_;
  const int64_t bytes = artwork_.bytes_apart_from(outcome.artwork);
  steps_.resize(done_);
  steps_.push_back({label, std::move(outcome), bytes});
  int64_t total = 0;
  for (const Step& step : steps_) total += step.bytes;
  while (steps_.size() > kMostSteps || (total > kMostUndoBytes && steps_.size() > 1)) {
    total -= steps_.front().bytes;
    steps_.pop_front();
  }
  done_ = steps_.size();
  set_busy(false);
  exchange(steps_.back());
}

void Document::edit_slowly(const QString& label, const std::function<State()>& make) {
  prepare(make, [=, this](const State& outcome) { edit(label, outcome); });
}

Document::State Document::after_change(Artwork artwork) const {
  artwork.has_unsaved_strokes = true;
  if (artwork.current != Artwork::kGuideId) return {std::move(artwork)};
  // The guide's file is replaced a moment later, and undo must bring back this one.
  return {.artwork = std::move(artwork), .references = references_, .controls = controls_};
}

void Document::change(const QString& label, const Change& change) try {
  end_stroke();
  if (busy_) return;
  Artwork changed = change(artwork_);
  if (differ(changed, artwork_)) edit(label, after_change(std::move(changed)));
} catch (const InputError& error) {
  Q_EMIT failed(error.what());
}

void Document::change_slowly(const QString& label, const Change& change) {
  end_stroke();
  if (busy_ && waiting_) waiting_->emplace_back(label, change);
  if (busy_) return;
  prepare([change, artwork = artwork_] { return State{change(artwork)}; },
          [=, this](const State& outcome) {
            const auto later = std::exchange(waiting_, std::nullopt).value();
            if (differ(outcome.artwork, artwork_)) edit(label, after_change(outcome.artwork));
            for (const auto& [next_label, next] : later) change_slowly(next_label, next);
          });
  waiting_.emplace();
}

void Document::add_undo(const QString& label, const std::function<void()>& undo) {
  end_stroke();
  steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(done_), {label, {}, 0, undo});
  ++done_;
  Q_EMIT steps_changed();
}

void Document::prepare(const std::function<State()>& make,
                       const std::function<void(const State&)>& use) {
  end_stroke();
  const int number = ++latest_edit_;
  waiting_.reset();
  set_busy(true);
  in_background(
      this, make,
      [=, this](const State& outcome) {
        if (number != latest_edit_) return;
        set_busy(false);
        use(outcome);
      },
      [=, this](const QString& cause) {
        if (number != latest_edit_) return;
        set_busy(false);
        Q_EMIT failed(cause);
      });
}

void Document::begin_stroke(const QString& label, int layer, Brush brush,
                            const PenSample& pen) try {
  if (busy_ || stroke_ || artwork_.is_empty()) return;
  artwork_.require_paintable(layer);
  Layer& target = *artwork_.find(layer);
  brush.paint.locks_alpha = target.locks_alpha;
  stroke_ = Stroke::start(target.pixels, brush, pen);
  stroke_step_ = {label, {artwork_}};
  stroke_layer_ = layer;
  target.is_visible = true;
  extend_stroke(pen);
} catch (const InputError& error) {
  Q_EMIT failed(error.what());
}

void Document::extend_stroke(const PenSample& pen) {
  if (stroke_) Q_EMIT painted(stroke_->extend(pen, artwork_.find(stroke_layer_)->pixels));
}

void Document::end_stroke() {
  if (!std::exchange(stroke_, nullptr)) return;
  Step step = std::move(stroke_step_);
  std::swap(artwork_, step.other.artwork);
  if (differ(artwork_, step.other.artwork))
    edit(step.label, after_change(std::move(step.other.artwork)));
}

void Document::choose_layer(int id) {
  end_stroke();
  if (std::exchange(artwork_.current, id) == id) return;

  Q_EMIT layer_chosen();
}

void Document::set_guide(const std::optional<Guide>& guide) {
  end_stroke();
  artwork_.guide = guide;
  artwork_.current = guide                     ? Artwork::kGuideId
                     : artwork_.layers.empty() ? Artwork::kMaskId
                                               : artwork_.layers.back().id;
  Q_EMIT layer_chosen();
}

void Document::store_guide(const Guide& guide, const ControlSettings& controls,
                           const PictureFiles& references) {
  artwork_.guide = guide;
  controls_ = controls;
  references_ = references;
  Q_EMIT references_changed();
  Q_EMIT controls_changed();
  Q_EMIT changed();
}

void Document::set_settings(const Json& settings) {
  if (std::exchange(settings_, settings) != settings) Q_EMIT changed();
}

void Document::adjust(const QString& label, State outcome) {
  if (done_ < steps_.size() || undo_label() != label) return edit(label, std::move(outcome));
  Step passing{label, std::move(outcome)};
  exchange(passing);
}

void Document::set_results(const QList<qint64>& results) {
  context_.results = results;
  Q_EMIT changed();
}

void Document::mark_saved(ProjectFile& file, const ProjectFile& saved) {
  // Undo may return to another project that was in the file that has now been replaced.
  for (Step& step : steps_) {
    if (step.other.context && step.other.context->file->path == saved.path)
      step.other.context->file->contents.reset();
  }
  file = saved;
  if (saved.contents) mark_strokes_saved(saved.contents->artwork);
  Q_EMIT changed();
}

void Document::mark_strokes_saved(const Artwork& saved) {
  for (Step& step : steps_) {
    if (step.other.artwork.is_copy_of(saved)) step.other.artwork.has_unsaved_strokes = false;
  }
  if (artwork_.is_copy_of(saved) && std::exchange(artwork_.has_unsaved_strokes, false))
    Q_EMIT changed();
}

QString Document::undo_label() const { return done_ > 0 && !busy_ ? steps_[done_ - 1].label : ""; }

QString Document::redo_label() const {
  return done_ < steps_.size() && !busy_ ? steps_[done_].label : "";
}

void Document::undo() {
  end_stroke();
  if (undo_label().isEmpty()) return;
  --done_;
  if (const std::function<void()> undo_outside = steps_[done_].undo) {
    steps_.erase(steps_.begin() + static_cast<std::ptrdiff_t>(done_));
    Q_EMIT steps_changed();
    return undo_outside();
  }
  exchange(steps_[done_]);
  Q_EMIT stepped();
}

void Document::redo() {
  end_stroke();
  if (redo_label().isEmpty()) return;
  exchange(steps_[done_++]);
  Q_EMIT stepped();
}

void Document::forget_steps() {
  steps_.clear();
  done_ = 0;
  Q_EMIT steps_changed();
}

void Document::exchange(Step& step) {
  std::swap(artwork_, step.other.artwork);
  if (step.other.context) std::swap(context_, *step.other.context);
  if (step.other.references) {
    std::swap(references_, *step.other.references);
    Q_EMIT references_changed();
  }
  if (step.other.controls) {
    std::swap(controls_, *step.other.controls);
    Q_EMIT controls_changed();
  }
  if (step.other.settings) {
    std::swap(settings_, *step.other.settings);
    Q_EMIT settings_replaced();
  }
  Q_EMIT artwork_changed();
  Q_EMIT steps_changed();
  Q_EMIT changed();
}

void Document::set_busy(bool busy) {
  if (std::exchange(busy_, busy) != busy) Q_EMIT busy_changed();
}

}  // namespace overpaint
