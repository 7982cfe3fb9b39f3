#include "pages/models/catalogue_list.h"

#include <map>

#include "pages/models/model_card.h"
#include "settings/settings.h"
#include "state/session.h"
#include "widgets/licence_offer.h"
#include "widgets/parts.h"

namespace overpaint {

CatalogueList::CatalogueList(Session& session) : session_(session), column_(new QVBoxLayout) {
  install_layout(this, column_of({column_, nullptr}), {0, 0, 4, 0});
  connect(&session, &Session::catalogue_changed, this, &CatalogueList::fill);
  connect(&session.downloads, &Downloads::changed, this, &CatalogueList::show_download);
}

void CatalogueList::fill() {
  cards_.clear();
  while (const std::unique_ptr<QLayoutItem> item{column_->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  add_checkpoints();
  add_additions(tr("ControlNets and picture prompts"), session_.catalogue.controls);
  add_additions(tr("Upscalers, previews and selection"), session_.catalogue.additions);
  for (const QString& name : session_.downloads.names()) show_download(name);
}

void CatalogueList::add_checkpoints() {
  const std::string suggested =
      recommended_model(session_.catalogue).value_or(reply::Catalogue::Model()).name;
  // The suggested model comes first, and then those that this machine can run.
  std::multimap<std::pair<bool, bool>, reply::Catalogue::Model> models;
  for (const reply::Catalogue::Model& model : session_.catalogue.models)
    models.emplace(std::pair(model.name != suggested, !model.can_run.value_or(true)), model);
  column_->addWidget(heading(tr("Models that paint")));
  for (const auto& [rank, model] : models) {
    if (model.name == kStarterModel) continue;
    QStringList facts{size_text(model.bytes), text_of(model.licence),
                      model.fit ? capitalised(text_of(*model.fit)) : tr("Fits this machine")};
    if (model.name == suggested) facts.prepend(tr("Suggested"));
    add_card(new ModelCard(
        session_, {text_of(model.name), text_of(model.title), facts, model.installed, true}));
  }
}

void CatalogueList::add_additions(
    const QString& title, const std::optional<std::vector<reply::Catalogue::Control>>& additions) {
  if (!additions) return;
  QLabel* label = heading(title);
  label->setContentsMargins(0, 10, 0, 0);
  column_->addWidget(label);
  for (const reply::Catalogue::Control& model : *additions) {
    add_card(new ModelCard(session_, {text_of(model.name),
                                      text_of(model.title),
                                      {size_text(model.bytes), text_of(model.licence)},
                                      model.installed}));
  }
}

void CatalogueList::add_card(ModelCard* card, int place) {
  cards_[card->name()] = card;
  column_->insertWidget(place, card);
  connect(card, &ModelCard::download_requested, this, &CatalogueList::download_requested);
}

void CatalogueList::show_download(const QString& name) {
  if (!cards_.contains(name))
    add_card(new ModelCard(session_, {name, name, {tr("From Hugging Face")}}), 0);
  cards_.at(name)->show_state();
}

}  // namespace overpaint
