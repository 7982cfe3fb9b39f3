#include "pipelines/modes/enlarging.h"

#include "pipelines/modes/upscaling.h"
#include "settings/settings.h"

namespace overpaint {

void choose_refining_tiles(Request& request, Size picture, const Capabilities& capabilities) {
  constexpr int kVaeTile = 768;
  if (!request.size || request.size->area() <= picture.area()) return;
  if (!request.tile) request.tile = upscaling_tile(*request.size, capabilities);
  // The VAE's attention is slow on a large picture too, even where it fits in memory.
  if (!request.vae_tile && is_too_large(*request.size, kVaeTile)) request.vae_tile = kVaeTile;
}

Resolution resolve_enlarging(Request request, Size picture, const Enlarger& enlarger,
                             const Model& model) {
  if (request.has_second_pass() ||
      std::ranges::count(request.saved.value_or(Texts()), "latents") > 0)
    throw InputError(
        "A strength of 0 only enlarges the picture, so there is no second pass and there are no "
        "latents.");
  if (!request.size) {
    if (!enlarger.upscaler())
      throw InputError("Enlarging with ", *request.upscaler, " needs a size.");
    const Size own = enlarger.upscaler()->own_size(picture);
    if (const double most = find_setting("size").most; std::max(own.width, own.height) > most)
      throw InputError("The enlarged picture would be ", own.text(), ", over the limit of ", most,
                       " pixels a side: give a size, or use overpaint upscale.");
    request.size = own;
  }
  // The other settings are recorded as they are, so that the picture can be refined later.
  fill_unset(request, model.capabilities.defaults);
  draw_seeds(request);
  request.strength_means.reset();
  return {{.mode = Mode::Enlarging,
           .size = *request.size,
           .batch = request.batch.value_or(1),
           .prompt = {},
           .schedule_options = {},
           .schedule = {},
           .fit = fit_of(request),
           .uses_upscaler = true},
          request};
}

}  // namespace overpaint
