#include "pages/gallery/gallery_page.h"

#include <QLineEdit>

#include "media/parameters.h"
#include "state/session.h"
#include "widgets/actions.h"
#include "widgets/banner.h"
#include "widgets/canvas/result_view.h"
#include "widgets/icons.h"
#include "widgets/parts.h"
#include "widgets/result_actions.h"
#include "widgets/splitter.h"
#include "widgets/thumbnail_view.h"

namespace overpaint {

GalleryPage::GalleryPage(Session& session, ResultActions& actions)
    : errors(new Banner(Banner::Tone::Error, "gallery_errors")),
      session_(session),
      actions_(actions),
      words_(line_edit(
          "gallery_search",
          tr("Every word must match. Narrow one with model:, seed: or date:, as in date:2026-12"),
          tr("Search by prompt, model, seed or date"))),
      only_starred_(button("only_starred", tr("Starred"), tr("Show only the starred results"),
                           [this] { search(); })),
      count_(muted_paragraph("gallery_count")),
      grid_(new ThumbnailView("gallery", session.gallery, 160)),
      view_(new ResultView("gallery_picture", tr("Choose a result to see it here."))),
      details_(read_only_text("gallery_details", tr("The settings that made this result"))) {
  grid_->setWrapping(true);
  grid_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  words_->setClearButtonEnabled(true);
  only_starred_->setCheckable(true);
  only_starred_->setIcon(icon_named("star"));
  count_->setWordWrap(false);
  QWidget* panes =
      remembered_splitter("gallery_split", session.preferences, {{grid_, 5}, {make_details(), 3}});
  install_layout(this, column_of({row_of({words_, only_starred_, count_}), errors, {panes, 1}}),
                 kPageMargins);

  search_timer_.setSingleShot(true);
  search_timer_.setInterval(120);
  connect(&search_timer_, &QTimer::timeout, this, &GalleryPage::search);
  connect(words_, &QLineEdit::textChanged, &search_timer_, qOverload<>(&QTimer::start));
  for (const auto event : {&Gallery::added, &Gallery::removed})
    connect(&session.gallery, event, &search_timer_, qOverload<>(&QTimer::start));
  connect(grid_, &ThumbnailView::chosen, this, &GalleryPage::show_current);
  connect(grid_, &ThumbnailView::activated, actions.reuse, &QAction::trigger);
  connect(grid_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &GalleryPage::update_actions, Qt::QueuedConnection);
  connect(view_, &ResultView::shown, this, &GalleryPage::update_actions);
  connect(view_, &ResultView::failed, errors, &Banner::say);
}

void GalleryPage::start_search() {
  words_->setFocus();
  words_->selectAll();
}

void GalleryPage::showEvent(QShowEvent*) {
  QTimer::singleShot(0, this, &GalleryPage::search);
  update_actions();
}

QWidget* GalleryPage::make_details() {
  details_->setFrameShape(QFrame::NoFrame);
  QBoxLayout* tools = tool_row({actions_.edit, actions_.restore, actions_.export_with_settings,
                                nullptr, actions_.star, actions_.trash});
  tools->insertWidget(0, tool_button(actions_.reuse, Qt::ToolButtonTextBesideIcon));
  tools->insertStretch(1);
  return install_layout(new QWidget, column_of({{view_, 3}, tools, {details_, 1}}));
}

void GalleryPage::search() {
  if (!isVisible()) return;
  const qint64 current = grid_->current_id();
  const QList<qint64> ids = session_.gallery.search(words_->text(), only_starred_->isChecked());
  const bool is_narrowed = !words_->text().isEmpty() || only_starred_->isChecked();
  grid_->set_hint(
      is_narrowed
          ? tr("No result matches.")
          : tr("Every picture that you generate is kept here, with its settings and its input."));
  count_->setText(ids.size() == 1 ? tr("1 result") : tr("%L1 results").arg(ids.size()));
  if (ids == grid_->results->ids()) return;
  grid_->results->set_ids(ids);
  grid_->select(ids.contains(current) ? current : ids.value(0));
}

void GalleryPage::show_current() {
  const std::optional<GalleryEntry> entry = session_.gallery.find(grid_->current_id());
  errors->clear();
  view_->show_entry(entry);
  details_->clear();
  if (!entry) return;
  QStringList lines;
  for (const auto& [name, value] : entry->settings.items()) {
    const QString text = text_of(bare_text(value));
    if (name == "prompt") {
      lines.prepend(text + '\n');
    } else {
      lines.append(text_of(name) + ": " + text);
    }
  }
  lines << "" << QLocale().toString(entry->created, QLocale::ShortFormat)
        << text_of(entry->file.string());
  details_->setPlainText(lines.join('\n'));
}

void GalleryPage::update_actions() {
  if (isVisible()) actions_.set_result(view_->result(), grid_->selected_ids());
}

}  // namespace overpaint
