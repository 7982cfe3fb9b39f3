#pragma once

#include "media/mask.h"
#include "models/model.h"
#include "models/resolved_request.h"
#include "pipelines/enlarger.h"
#include "pipelines/loaded_model.h"

namespace overpaint {

/// The picture that is repainted, and its mask. It chooses the region that the model sees, and
/// pastes the result back in. The files are decoded again only when their bytes change.
class InputPicture {
 public:
  /// Identifies what `pixels` or `mask` returns at a given size.
  struct Key {
    int picture_version = 0;
    int mask_version = 0;
    /// Identifies the enlarger of pixels and its size; 0 without one.
    size_t enlargement = 0;
    Fit fit = Fit::Crop;
    /// The left, top, width and height of the region; zeros without a mask.
    std::array<int, 4> region = {};

    bool operator==(const Key&) const = default;
  };

  /// Reads the request's picture and mask. With a mask, it also fills in the request's size and
  /// mask settings. Returns the size of what the model sees.
  Size load(Request& request, const Model& model, const JobContext& job);
  /// Makes an enlarged picture stand in for the loaded one, unless `enlarger` is null. It has the
  /// same shape, and `fit` brings it to `size` without scaling.
  void enlarge(const Enlarger* enlarger, Size size, Fit fit, const JobContext& job);

  Size size() const { return picture_.size; }
  const Picture& picture() const { return enlargement_ == 0 ? picture_ : enlarged_; }

  Key pixels_key(const ResolvedRequest& request) const;
  Key mask_key(const ResolvedRequest& request) const;
  /// From -1 to 1, with an alpha channel if the model's pictures have one.
  at::Tensor pixels(const ResolvedRequest& request, Size size) const;
  /// [1, height, width, 1]: 1 where the model may paint, and otherwise 0.
  at::Tensor mask(Size size) const;
  /// The same with each pixel's strength, from 0 to 1. Undefined unless the mask's grey means that.
  at::Tensor strengths(Size size) const;

  /// The part of `overlay` that the model sees, if it is laid over the whole picture.
  Picture framed(const Picture& overlay, const ResolvedRequest& request, Size size) const;
  /// The whole picture at its own size, with `painted` blended in through the mask.
  Picture composite(const Picture& painted) const;

 private:
  void read_picture(const PictureFile& file, bool keeps_alpha);
  void read_mask(const Request& request);
  Size choose_region(Request& request, const Capabilities& capabilities, Observer& observer);

  Blob picture_file_;
  Picture picture_;
  int picture_version_ = 0;
  Texts picture_notices_;
  Picture enlarged_;
  size_t enlargement_ = 0;
  Blob mask_file_;
  Texts mask_notices_;
  bool mask_depends_on_picture_ = false;
  int mask_blur_ = 0;
  Mask mask_;
  /// For a mask with grey, what is pasted back if that grey is a strength. Otherwise it is empty.
  Mask pasted_;
  bool has_strengths_ = false;
  Region marked_;
  int mask_version_ = 0;
  Region region_;
};

}  // namespace overpaint
