#include "pipelines/input_picture.h"

#include <ATen/ops/tensor.h>

#include "base/errors.h"
#include "media/decoding.h"
#include "media/inpainting_region.h"
#include "media/mask_file.h"
#include "pipelines/resolve.h"
#include "vision/pixels.h"

namespace overpaint {
namespace {

/// A pixel that was repainted lightly is pasted whole, or its grey would count twice. Only the
/// faintest marks fade out.
Mask saturated(Mask mask) {
  constexpr int kGain = 8;
  for (uint8_t& level : mask.levels) level = std::min(255, kGain * level);
  return mask;
}

at::Tensor levels_of(const Mask& mask) {
  return at::tensor(at::ArrayRef(mask.levels)).view({1, mask.size.height, mask.size.width, 1});
}

}  // namespace

Size InputPicture::load(Request& request, const Model& model, const JobContext& job) {
  const StageMeter meter(job.stages, "encode");
  read_picture(*request.image, model.latent_format.has_alpha || only_enlarges(request));
  for (const std::string& notice : picture_notices_) job.observer.notice(notice);
  if (!request.mask) return picture_.size;
  request.mask_blur = request.mask_blur.value_or(kUsualMaskBlur);
  read_mask(request);
  for (const std::string& notice : mask_notices_) job.observer.notice(notice);
  const bool is_a1111 = profile_for(request, model.capabilities) == Profile::A1111;
  request.mask_means = request.mask_means.value_or(is_a1111 ? "opacity" : "strength");
  if (pasted_.levels.empty()) request.mask_means.reset();
  has_strengths_ = request.mask_means == "strength";
  request.size = choose_region(request, model.capabilities, job.observer);
  return *request.size;
}

void InputPicture::enlarge(const Enlarger* enlarger, Size size, Fit fit, const JobContext& job) {
  const Size own = picture_.size;
  const double across = 1.0 * size.width / own.width;
  const double down = 1.0 * size.height / own.height;
  const double scale = fit == Fit::Pad ? std::min(across, down) : std::max(across, down);
  const auto scaled = [scale](int side) {
    return std::max(1, static_cast<int>(std::lround(side * scale)));
  };
  if (enlarger && fit != Fit::Stretch) size = {scaled(own.width), scaled(own.height)};
  const size_t wanted =
      enlarger ? next_version(enlarger->version(), str(picture_version_, " ", size.text())) : 0;
  if (wanted == enlargement_) return;
  enlargement_ = 0;
  enlarged_ = {};
  if (enlarger) enlarged_ = enlarger->enlarge(picture_, size, job);
  enlargement_ = wanted;
}

void InputPicture::read_picture(const PictureFile& file, bool keeps_alpha) {
  if (same_bytes(picture_file_, file.bytes) && picture_.alpha.empty() != keeps_alpha) return;
  picture_ = decode_picture(file, picture_notices_,
                            keeps_alpha ? Transparency::Keep : Transparency::Flatten);
  picture_file_ = file.bytes;
  ++picture_version_;
  if (mask_depends_on_picture_) mask_file_.reset();
}

void InputPicture::read_mask(const Request& request) {
  if (same_bytes(mask_file_, request.mask->bytes) && mask_blur_ == request.mask_blur &&
      mask_.size == picture_.size)
    return;
  MaskReading reading = picture_.alpha.empty()
                            ? read_mask_file(*request.mask, picture_)
                            : read_mask_file(*request.mask, over_white(picture_));
  Mask pasted = reading.has_grey ? feathered(saturated(reading.mask), *request.mask_blur) : Mask();
  Mask mask = feathered(std::move(reading.mask), *request.mask_blur);
  const std::optional<Region> marked = bounds_of(mask);
  if (!marked) {
    throw InputError("The mask ", fs::path(request.mask->name),
                     " marks nothing: white is repainted, and black is kept.");
  }
  mask_ = std::move(mask);
  pasted_ = std::move(pasted);
  marked_ = *marked;
  mask_notices_ = std::move(reading.notices);
  mask_depends_on_picture_ = reading.depends_on_picture;
  mask_file_ = request.mask->bytes;
  mask_blur_ = *request.mask_blur;
  ++mask_version_;
}

Size InputPicture::choose_region(Request& request, const Capabilities& capabilities,
                                 Observer& observer) {
  const auto [width, height] = picture_.size;
  if (!request.mask_area)
    request.mask_area = is_too_large(picture_.size, capabilities.native_side) ? "masked" : "whole";
  if (request.mask_area == "whole") {
    request.mask_padding.reset();
    // Padding to a size that the model takes is sharper than scaling there and back.
    const int multiple = capabilities.size_step;
    const Size padded{static_cast<int>(round_up(width, multiple)),
                      static_cast<int>(round_up(height, multiple))};
    const Size size = choose_size(request.size, request.size ? std::nullopt : std::optional(padded),
                                  capabilities, observer);
    region_ = {0, 0, size == padded ? padded : grown_to_shape(picture_.size, size)};
    return size;
  }
  const int padding =
      request.mask_padding.emplace(request.mask_padding.value_or(kUsualMaskPadding));
  const Size usual =
      size_for_masked_part(marked_, padding, picture_.size, capabilities.native_side);
  const Size size = choose_size(request.size.value_or(usual), {}, capabilities, observer);
  region_ = region_around(marked_, padding, picture_.size, size);
  return size;
}

InputPicture::Key InputPicture::pixels_key(const ResolvedRequest& request) const {
  Key key{.picture_version = picture_version_, .enlargement = enlargement_, .fit = request.fit};
  if (request.mode == Mode::Inpainting)
    key.region = {region_.left, region_.top, region_.size.width, region_.size.height};
  return key;
}

InputPicture::Key InputPicture::mask_key(const ResolvedRequest& request) const {
  Key key = pixels_key(request);
  key.mask_version = mask_version_;
  return key;
}

at::Tensor InputPicture::pixels(const ResolvedRequest& request, Size size) const {
  return to_tensor(framed(picture(), request, size));
}

Picture InputPicture::framed(const Picture& overlay, const ResolvedRequest& request,
                             Size size) const {
  const std::array names{"crop", "pad", "stretch"};
  const char* how = names.at(static_cast<size_t>(request.fit));
  const bool has_same_shape =
      &overlay == &enlarged_ || int64_t{overlay.size.width} * picture_.size.height ==
                                    int64_t{overlay.size.height} * picture_.size.width;
  if (request.mode != Mode::Inpainting && has_same_shape) return fit(overlay, size, how);
  if (overlay.size != picture_.size) return framed(cover(overlay, picture_.size), request, size);
  return cut(overlay, region_, size);
}

at::Tensor InputPicture::mask(Size size) const {
  // Fainter marks than this are a JPEG's ringing, or the very end of the feather.
  constexpr int kFaintest = 16;
  const Mask seen = cut(mask_, region_, size);
  return levels_of(seen)
      .ge(std::clamp<int>(std::ranges::max(seen.levels), 1, kFaintest))
      .to(at::kFloat);
}

at::Tensor InputPicture::strengths(Size size) const {
  return has_strengths_ ? levels_of(cut(mask_, region_, size)).div(255) : at::Tensor();
}

Picture InputPicture::composite(const Picture& painted) const {
  return paste(picture_, painted, region_, has_strengths_ ? pasted_ : mask_);
}

}  // namespace overpaint
