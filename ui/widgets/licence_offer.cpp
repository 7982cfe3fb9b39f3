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

std::optional<reply::Catalogue::Model> recommended_model(const reply::Catalogue& catalogue) {
  for (const reply::Catalogue::Model& model : catalogue.models) {
    // Only large models have a fit. They take minutes on a CPU, or if they stream to the GPU.
    const bool is_quick = !model.fit || *model.fit == "fits on the GPU";
    if (!model.installed && !model.restriction && is_quick) return model;
  }
  return std::nullopt;
}

}  // namespace overpaint
