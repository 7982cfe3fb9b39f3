#include "widgets/licence_offer.h"

#include <algorithm>

#include "state/text.h"
#include "widgets/banner.h"

namespace overpaint {

bool check_licence(const reply::Catalogue& catalogue, const QString& name, Banner& banner,
                   const std::function<void()>& accepted) {
  const auto model =
      std::ranges::find(catalogue.models, name.section('/', 0, 1),
                        [](const auto& each) { return text_of(each.name).section('/', 0, 1); });
  if (model == catalogue.models.end() || model->installed || !model->restriction) return true;
  banner.clear();
  banner.say(QObject::tr("%1: %2.").arg(offer_text(*model), text_of(*model->restriction)));
  banner.offer("accept_licence", QObject::tr("Download it"), accepted);
  return false;
}

QString offer_text(const reply::Catalogue::Model& model) {
  return text_of(str(model.title, " (", bytes_text(model.bytes), ", ", model.licence,
                     model.fit ? "; " + *model.fit : "", ")"));
}

}  // namespace overpaint
