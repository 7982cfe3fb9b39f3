#include "pages/paint/restorer.h"

#include "pages/paint/controls.h"
#include "pages/paint/project_saver.h"
#include "state/restoring.h"
#include "widgets/banner.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

/// The controls' values for a recipe, with a size that suits the next picture too.
Json values_for(Request recipe, const Automatic& automatic, const Json& present) {
  take_inpainting_size(recipe, automatic);
  return restored_values(as_asked(recipe, automatic.value_or(Texts())), present);
}

Document::Outcome recipe_of(const Rendering& result, const Json& present) {
  const Request& request = result.request;
  return {request.image ? Artwork::read(*request.image, request.mask) : Artwork(),
          values_for(request, result.automatic, present)};
}

}  // namespace

void Restorer::offer_settings(const Provenance& found) {
  notices_.say(
      tr("This picture carries the settings that %1 made it with.").arg(text_of(found.tool)));
  notices_.offer("restore_settings", tr("Restore them"), [=, this] { restore_settings(found); });
}

void Restorer::restore_settings(const Provenance& found) {
  document_.edit(tr("restoring settings"),
                 {document_.artwork(), values_for(found.settings, {}, controls_.values())});
  tell_of_restoring(found);
}

void Restorer::take_dropped(const PictureFile& file, const Artwork& picture,
                            const Provenance& found) {
  const auto original = std::make_shared<std::optional<Rendering>>();
  const QList<Kept> candidates =
      found.tool == "Overpaint" ? results_like(found.settings, gallery_) : QList<Kept>();
  const auto make = [=, present = controls_.values()] {
    if (!candidates.isEmpty()) *original = find_original(file, candidates);
    if (*original) return recipe_of(**original, present);
    return Document::Outcome{picture, values_for(found.settings, {}, present)};
  };
  const auto tell = [=, this] {
    if (!*original) {
      tell_of_restoring(found);
      if (has_lost_input(found.settings))
        notices_.say(
            tr("It does not hold the picture that it was made from. To make it again, open that "
               "one and drop this one on the controls."));
      return;
    }
    notices_.clear();
    notices_.say(
        tr("This result is in your gallery, so all that it was made from is restored: Generate "
           "makes it again."));
    notices_.offer("use_dropped", tr("Repaint the result instead"), [=, this] {
      saver_.replace_work(tr("using the result"), {picture}, Origin::ThisProject);
    });
    offer_inpainting_size((*original)->request, (*original)->automatic);
  };
  document_.prepare(make, [=, this](const Document::Outcome& outcome) {
    saver_.replace_work(tr("opening the picture"), {outcome.artwork, outcome.settings},
                        Origin::Outside, tell);
  });
}

void Restorer::restore_result(const Rendering& result) {
  const auto make = [result, present = controls_.values()] { return recipe_of(result, present); };
  const auto use = [=, this](const Document::Outcome& outcome) {
    saver_.replace_work(
        tr("restoring the result's settings"), outcome, Origin::ThisProject, [=, this] {
          notices_.clear();
          if (has_lost_input(result.request))
            notices_.say(
                tr("The picture or the mask that this result was made from has been removed."));
          offer_inpainting_size(result.request, result.automatic);
        });
  };
  document_.prepare(make, use);
}

void Restorer::tell_of_restoring(const Provenance& found) {
  notices_.clear();
  notices_.say(tr("The settings that %1 recorded are restored. Undo brings back yours.")
                   .arg(text_of(found.tool)));
  if (!found.not_honoured.empty())
    notices_.say(tr("These cannot be followed: %1.").arg(text_of(join(found.not_honoured, "; "))));
  offer_inpainting_size(found.settings, {});
}

void Restorer::offer_inpainting_size(Request recipe, const Automatic& automatic) {
  const std::optional<Size> size = take_inpainting_size(recipe, automatic);
  if (!size) return;
  notices_.say(tr("The size is left on Auto. The masked part was painted at %1.")
                   .arg(text_of(size->text())));
  notices_.offer("restore_size", tr("Set that size"), [=, this] {
    Json settings = controls_.values();
    settings["size"] = size->text();
    document_.edit(tr("restoring the size"), {document_.artwork(), settings});
  });
}

}  // namespace overpaint
