#include "pages/paint/staging.h"

#include <QStyle>

#include "pages/paint/result_panel.h"
#include "state/background.h"
#include "state/engine/job.h"
#include "state/store/preferences.h"
#include "widgets/actions.h"
#include "widgets/canvas/canvas.h"
#include "widgets/canvas/result_view.h"
#include "widgets/parts.h"

namespace overpaint {

Staging::Staging(Document& document, Canvas& canvas, ResultPanel& results, Preferences& preferences)
    : accept_action(make_action(this, "accept_result", tr("&Accept"), {"Alt+Return"},
                                tr("Add what the result changed to the picture, as a new layer"),
                                [this] { accept(); })),
      discard_action(make_action(
          this, "discard_result", tr("Dis&card"), {"Alt+Del"},
          tr("Take the result off the canvas. It stays in the filmstrip and the gallery"),
          [this] { discard(); })),
      side_by_side_action(checkable(
          make_action(this, "side_by_side", tr("Results &beside the canvas"), {"Ctrl+Shift+B"},
                      tr("Show results beside the canvas, and not on it")))),
      document_(document),
      canvas_(canvas),
      results_(results),
      position_(new QLabel) {
  setObjectName("staging");
  setAttribute(Qt::WA_NoMousePropagation);
  setCursor(Qt::ArrowCursor);
  QToolButton* keep = text_button(results.keep_action);
  connect(results.keep_action, &QAction::enabledChanged, keep, &QWidget::setVisible);
  install_layout(this,
                 row_of({tool_button(results.previous_action), position_,
                         tool_button(results.next_action), text_button(results.compare_action),
                         text_button(discard_action), keep, text_button(accept_action)}),
                 {6, 4, 6, 4});
  keep->hide();
  install_layout(&canvas, column_of({nullptr, row_of({nullptr, this, nullptr})}), {0, 0, 0, 12});
  results.add_view_actions({discard_action, results.keep_action, accept_action});

  side_by_side_action->setChecked(preferences.layout("side_by_side").toBool());
  connect(side_by_side_action, &QAction::toggled, this, [this, &preferences](bool is_on) {
    preferences.set_layout("side_by_side", is_on);
    canvas_.set_preview({}, {});
    show_staged();
  });
  connect(results.compare_action, &QAction::toggled, &canvas, &Canvas::set_comparing);
  connect(&results, &ResultPanel::presented, this, &Staging::stage);
  connect(&results, &ResultPanel::withdrawn, this, &Staging::discard);
  connect(&document, &Document::changed, this, [this] { position_->setText(results_.position()); });
  // A result that stayed on top would hide the edit.
  connect(&document, &Document::artwork_changed, this, [this] {
    if (!side_by_side_action->isChecked()) discard();
  });
  show_staged();
}

void Staging::follow(Job* job, const std::optional<Placement>& placement) {
  connect(job, &Job::preview, this, [this, placement](const QImage& preview) {
    results_.view->set_preview(preview);
    if (!placement && !std::exchange(needs_view_, true)) show_staged();
    if (!placement || side_by_side_action->isChecked()) return;
    const QRect seen = placement->seen.isEmpty() ? preview.rect() : placement->seen;
    const QSize size = preview.size().scaled(seen.size(), Qt::KeepAspectRatio);
    canvas_.set_preview(preview, QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, size, seen));
  });
  const auto drop_preview = [this] {
    results_.view->set_preview({});
    canvas_.set_preview({}, {});
  };
  connect(job, &Job::cancelled, this, drop_preview);
  connect(job, &Job::failed, this, drop_preview);
}

void Staging::stage() {
  GeneratedPicture result = results_.view->result().value();
  const std::optional<Placement> placement = results_.placement();
  const std::optional<QRect> place =
      placement ? place_of(results_.view->pixels().size(), result.request, *placement)
                : std::nullopt;
  const int number = ++latest_;
  const auto show = [=, this](const std::optional<Staged>& staged) {
    if (number != latest_) return;
    staged_ = staged;
    needs_view_ = !staged;
    canvas_.set_preview({}, {});
    show_staged();
  };
  if (!place) return show({});
  // The size followed from the box, and would crop another picture.
  if (placement->is_box) result.automatic = Texts{"size", "mask-area"};
  in_background(
      this,
      [=]() -> std::optional<Staged> {
        return Staged{layer_of(result, *place), *place, result.request.mask.has_value()};
      },
      show,
      [=, this](const QString& cause) {
        show({});
        Q_EMIT document_.failed(cause);
      });
}

void Staging::accept() {
  const Staged staged = staged_.value();
  results_.keep();
  document_.change(tr("accepting the result"), [&](const Artwork& artwork) {
    return with_result(artwork, staged.layer, staged.place, staged.used_mask);
  });
}

void Staging::discard() {
  ++latest_;
  staged_.reset();
  needs_view_ = false;
  canvas_.set_preview({}, {});
  show_staged();
}

void Staging::show_staged() {
  const bool is_beside = side_by_side_action->isChecked();
  const bool is_on_canvas = staged_ && !is_beside;
  canvas_.set_staged(is_on_canvas ? staged_->layer.pixels : TiledImage(),
                     is_on_canvas ? staged_->place : QRect());
  results_.set_view_shown(is_beside || needs_view_);
  position_->setText(results_.position());
  setVisible(is_on_canvas);
  accept_action->setEnabled(staged_.has_value());
  discard_action->setEnabled(!is_beside && (staged_ || needs_view_));
}

}  // namespace overpaint
