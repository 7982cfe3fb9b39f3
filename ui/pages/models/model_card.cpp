#include "pages/models/model_card.h"

#include <QProgressBar>

#include "state/session.h"
#include "widgets/model_tile.h"
#include "widgets/parts.h"

namespace overpaint {

ModelCard::ModelCard(Session& session, Model model)
    : session_(session),
      model_(std::move(model)),
      facts_(muted_paragraph("facts_" + name())),
      progress_(make_widget<QProgressBar>("progress_" + name())),
      button_(button("get_" + name(), "", plain_tooltip(name()), [this] { act(); })) {
  setProperty("card", true);
  auto* tile = new QLabel;
  tile->setPixmap(model_tile({}, model_.title, 44, devicePixelRatioF()));
  QLabel* title = paragraph();
  title->setText(model_.title);
  title->setProperty("heading", true);
  progress_->setTextVisible(false);
  progress_->setFixedHeight(6);
  QLayout* texts = column_of({title, facts_, progress_});
  texts->setSpacing(3);
  install_layout(this, row_of({tile, Gap{4}, {texts, 1}, button_}), {8, 6, 10, 6});
  connect(&session.downloads, &Downloads::finished, this,
          [this](const QString& finished) { model_.is_installed |= finished == name(); });
  show_state();
}

void ModelCard::show_state() {
  const Downloads::Download* download = session_.downloads.find(name());
  progress_->setVisible(download != nullptr);
  button_->setEnabled(download || !model_.is_installed || model_.can_paint);
  if (download) {
    const Progress& progress = download->progress;
    progress_->setValue(progress.total > 0 ? qRound(100 * progress.share()) : 0);
    facts_->setText(!download->job           ? tr("Paused. What has been downloaded is kept.")
                    : progress.stage.empty() ? tr("Waiting…")
                                             : text_of(progress.text()));
    button_->setText(download->job ? tr("Pause") : tr("Resume"));
  } else {
    facts_->setText(model_.facts.join("  ·  "));
    button_->setText(!model_.is_installed ? tr("Download")
                     : model_.can_paint   ? tr("Use")
                                          : tr("Installed"));
  }
  button_->setAccessibleName(tr("%1: %2").arg(model_.title, button_->text()));
}

void ModelCard::act() {
  const Downloads::Download* download = session_.downloads.find(name());
  if (download && download->job) {
    session_.downloads.pause(name());
  } else if (download) {
    session_.downloads.start(name());
  } else if (model_.is_installed) {
    Q_EMIT session_.model_requested(name());
  } else {
    Q_EMIT download_requested(name());
  }
}

}  // namespace overpaint
