#include "pages/paint/restorer.h"

#include "pages/paint/controls.h"
#include "pages/paint/project_saver.h"
#include "settings/controls.h"
#include "state/restoring.h"
#include "state/text.h"
#include "widgets/banner.h"

namespace overpaint {
namespace {

/// The controls' values for a recorded request, with a size that also fits the next picture.
Json values_for(Request request, const AutomaticSettings& automatic, const Json& present) {
  remove_inpainting_size(request, automatic);
  return restored_values(without_automatic(request, automatic.value_or(Texts())), present);
}

Document::State state_of_result(const GeneratedPicture& result, const Json& present) {
  const Request& request = result.request;
  return {request.image ? Artwork::read(*request.image, request.mask) : Artwork(),
          values_for(request, result.automatic, present),
          {},
          request.references.value_or(PictureFiles()),
          request};
}

}  // namespace

void Restorer::offer_settings(const Provenance& found) {
  notices_.say(
      tr("This picture carries the settings that %1 made it with.").arg(text_of(found.tool)));
  notices_.offer("restore_settings", tr("Restore them"), [=, this] { restore_settings(found); });
}

void Restorer::restore_settings(const Provenance& found) {
  document_.edit(tr("restoring settings"), {document_.artwork(),
                                            values_for(found.settings, {}, controls_.values()),
                                            {},
                                            {},
                                            found.settings});
  report_restored(found);
}

void Restorer::restore_dropped(const PictureFile& file, const Artwork& picture,
                               const Provenance& found) {
  const auto original = std::make_shared<std::optional<GeneratedPicture>>();
  const QList<GalleryEntry> candidates =
      found.tool == "Overpaint" ? results_like(found.settings, gallery_) : QList<GalleryEntry>();
  const auto make = [=, present = controls_.values()] {
    if (!candidates.isEmpty()) *original = find_original(file, candidates);
    if (*original) return state_of_result(**original, present);
    return Document::State{
        picture, values_for(found.settings, {}, present), {}, {}, found.settings};
  };
  const auto report = [=, this] {
    if (!*original) {
      report_restored(found);
      Request without_controls = found.settings;
      remove_control_pictures(without_controls);
      if (has_lost_input(without_controls))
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
  document_.prepare(make, [=, this](const Document::State& outcome) {
    saver_.replace_work(
        tr("opening the picture"),
        {outcome.artwork, outcome.settings, {}, outcome.references, outcome.controls},
        Origin::Outside, report);
  });
}

void Restorer::restore_result(const GeneratedPicture& result) {
  const auto make = [result, present = controls_.values()] {
    return state_of_result(result, present);
  };
  const auto use = [=, this](const Document::State& outcome) {
    saver_.replace_work(
        tr("restoring the result's settings"), outcome, Origin::ThisProject, [=, this] {
          notices_.clear();
          if (has_lost_input(result.request))
            notices_.say(
                tr("A picture or the mask that this result was made from has been removed."));
          offer_inpainting_size(result.request, result.automatic);
        });
  };
  document_.prepare(make, use);
}

void Restorer::report_restored(const Provenance& found) {
  notices_.clear();
  notices_.say(tr("The settings that %1 recorded are restored. Undo brings back yours.")
                   .arg(text_of(found.tool)));
  if (!found.not_honoured.empty())
    notices_.say(tr("These cannot be followed: %1.").arg(text_of(join(found.not_honoured, "; "))));
  if (lacks_control_picture(found.settings))
    notices_.say(tr("The pictures of its controls are not recorded: give them under Control."));
  offer_inpainting_size(found.settings, {});
}

void Restorer::offer_inpainting_size(Request request, const AutomaticSettings& automatic) {
  const std::optional<Size> size = remove_inpainting_size(request, automatic);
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
