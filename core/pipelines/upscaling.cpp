#include "pipelines/upscaling.h"

#include "base/errors.h"
#include "settings/settings.h"

namespace overpaint {

std::optional<int> upscaling_tile(Size size, const Architecture& architecture) {
  // Attention's cost grows with the square of the area.
  if (!is_too_large(size, architecture.native_side())) return std::nullopt;
  return std::max(architecture.native_side(), static_cast<int>(find_setting("tile").least));
}

void settle_upscaling(Request& request, const Architecture& architecture,
                      std::optional<Size> picture) {
  if (!picture) throw InputError("This is an upscaling model, so it needs a picture to enlarge.");
  if (request.mask || request.refiner || request.upscaler)
    throw InputError("An upscaling model takes no mask, no refiner and no latent upscaler.");
  const int factor = architecture.vae.reduction();
  const auto most = static_cast<int>(find_setting("size").most);
  const Size size = request.size.value_or(Size{picture->width * factor, picture->height * factor});
  if (std::max(size.width, size.height) > most) {
    throw InputError("The ", picture->text(), " picture is too large to enlarge ", factor,
                     " times: a side may be at most ", most / factor, " pixels.");
  }
  request.size = {size.width / factor * factor, size.height / factor * factor};
  request.noise_level = request.noise_level.value_or(kUsualNoiseLevel);
  if (request.noise_level >= architecture.unet.noise_levels)
    throw InputError("This model's noise levels end at ", architecture.unet.noise_levels - 1, ".");
  if (!request.tile) request.tile = upscaling_tile(size, architecture);
  if (!request.vae_tile) request.vae_tile = request.tile;
}

at::Tensor noised_picture(const at::Tensor& pixels, const Model& model, int level, Noise& noise) {
  const double sigma = model.picture_diffusion.sigmas().at(level);
  return noise.draw(pixels.size(3)).mul(sigma).add(pixels).div(std::hypot(sigma, 1));
}

at::Tensor noise_level_embedding(const Model& model, int level) {
  const Weight table = noise_level_table(model.architecture.unet);
  return model.unet_weights.read(table)[level].view({1, 1, 1, -1});
}

}  // namespace overpaint
