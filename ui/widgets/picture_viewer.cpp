#include "widgets/picture_viewer.h"

#include "state/session.h"
#include "widgets/banner.h"
#include "widgets/canvas/result_view.h"
#include "widgets/notice_area.h"
#include "widgets/parts.h"
#include "widgets/result_details.h"

namespace overpaint {

PictureViewer::PictureViewer(Session& session, const QList<GalleryEntry>& entries,
                             const Stepper& step, QWidget* parent)
    : QDialog(parent), errors_(new Banner(Banner::Tone::Error, "viewer_errors")) {
  setObjectName("viewer");
  setWindowTitle(entries.size() == 1 ? tr("Result") : tr("Results side by side"));
  setAttribute(Qt::WA_DeleteOnClose);
  auto* row = new QHBoxLayout;
  for (const GalleryEntry& entry : entries) {
    row->addLayout(make_pane(session), 1);
    show_entry(panes_.back(), entry);
  }
  install_layout(this, column_of({{row, 1}, make_buttons(step)}), kPageMargins);
  new NoticeArea(this, this, {errors_});
  resize(parent->window()->size() * 0.94);
}

QLayout* PictureViewer::make_pane(Session& session) {
  const QString number = QString::number(panes_.size() + 1);
  auto* view = new ResultView("viewer_picture_" + number, "");
  panes_.append({view, caption("viewer_caption_" + number)});
  connect(view, &ResultView::failed, errors_, &Banner::say);
  connect(view, &Viewport::view_changed, this, [this, view] {
    for (const Pane& pane : std::as_const(panes_)) {
      if (pane.view != view) pane.view->match(*view);
    }
  });
  const auto sending = [this, view, &session](void (Session::*request)(const GeneratedPicture&)) {
    return [=, this, &session] {
      if (!view->result()) return;
      accept();
      Q_EMIT(session.*request)(*view->result());
    };
  };
  QPushButton* restore =
      button("viewer_restore_" + number, tr("Restore its settings"),
             tr("Bring back the settings, picture and mask that made this result"),
             sending(&Session::restore_requested));
  QPushButton* send = primary(button("viewer_send_" + number, tr("Send to Paint"),
                                     tr("Put this result on the canvas, to work on it further"),
                                     sending(&Session::reuse_requested)));
  return column_of({{view, 1}, panes_.back().caption, row_of({send, restore, nullptr})});
}

QLayout* PictureViewer::make_buttons(const Stepper& step) {
  ResultView* view = panes_.front().view;
  QBoxLayout* row = row_of(
      {button("viewer_fit", tr("Fit"), tr("Show the whole picture"), [view] { view->fit(); }),
       button("viewer_actual_size", tr("100%"), tr("Show the picture at its actual size"),
              [view] { view->set_zoom(1); }),
       nullptr, button("viewer_close", tr("Close"), tr("Close this view"), [this] { reject(); })});
  if (!step) return row;
  for (const auto& [name, text, key, places] :
       {std::tuple("viewer_next", tr("Next"), Qt::Key_Right, 1),
        {"viewer_previous", tr("Previous"), Qt::Key_Left, -1}}) {
    QPushButton* made = button(name, text, text, [this, step, by = places] {
      if (const std::optional<GalleryEntry> entry = step(by)) show_entry(panes_.front(), *entry);
    });
    made->setShortcut(key);
    row->insertWidget(0, made);
  }
  return row;
}

void PictureViewer::show_entry(const Pane& pane, const GalleryEntry& entry) {
  errors_->clear();
  pane.view->show_entry(entry);
  pane.caption->setText(result_summary(entry));
}

}  // namespace overpaint
