#include "pipelines/modes/upscaling.h"

#include "base/errors.h"
#include "pipelines/modes/modes.h"
#include "settings/settings.h"

namespace overpaint {

std::optional<int> upscaling_tile(Size size, const Capabilities& capabilities) {
  // Attention's cost grows with the square of the area.
  if (!is_too_large(size, capabilities.native_side)) return std::nullopt;
  return std::max(capabilities.native_side, static_cast<int>(find_setting("tile").least));
}

void resolve_upscaling(Request& request, const Model& model, std::optional<Size> picture) {
  if (!picture) throw InputError("This is an upscaling model, so it needs a picture to enlarge.");
  if (request.mask) throw InputError("An upscaling model takes no mask.");
  const int factor = model.latent_format.size_factor;
  const auto most = static_cast<int>(find_setting("size").most);
  const Size size = request.size.value_or(Size{picture->width * factor, picture->height * factor});
  if (std::max(size.width, size.height) > most) {
    throw InputError("The ", picture->text(), " picture is too large to enlarge ", factor,
                     " times: a side may be at most ", most / factor, " pixels.");
  }
  request.size = {size.width / factor * factor, size.height / factor * factor};
  request.noise_level = request.noise_level.value_or(kUsualNoiseLevel);
  const auto levels = std::ssize(model.capabilities.noise_level_sigmas);
  if (request.noise_level >= levels)
    throw InputError("This model's noise levels end at ", levels - 1, ".");
  if (!request.tile) request.tile = upscaling_tile(size, model.capabilities);
  if (!request.vae_tile) request.vae_tile = request.tile;
}

SamplingStart start_upscaling(const ModeContext& context) {
  const Shape& shape = context.noise.shape();
  const at::Tensor pixels = context.input.picture.pixels(
      context.request, {static_cast<int>(shape.width), static_cast<int>(shape.height)});
  // The model was trained on pictures with noise of a known level, at unit variance.
  const double sigma =
      context.model().capabilities().noise_level_sigmas.at(context.request.noise_level);
  const at::Tensor noised =
      context.noise.draw(pixels.size(3)).mul(sigma).add(pixels).div(std::hypot(sigma, 1));
  SamplingStart start = start_text_to_image(context);
  start.extra_channels = context.on_device(noised);
  return start;
}

}  // namespace overpaint
