#pragma once

#include <map>

#include "media/mask_file.h"
#include "pipelines/controls/open_controls.h"
#include "pipelines/input_picture.h"
#include "pipelines/job_cache.h"

namespace overpaint {

/// What a request's controls give the denoiser for one picture. The masks are [1, height, width,
/// 1], in pixels, and are undefined where there is none.
struct ControlInputs {
  struct Hint {
    const OpenControl* control;
    /// At the latents' size.
    at::Tensor features;
    at::Tensor mask;
  };

  struct PicturePrompt {
    StepRange range;
    /// The inputs of the denoiser for each half of a guided step, with the strength applied.
    Tensors positive;
    Tensors negative;
    at::Tensor mask;
  };

  /// Only those of the controls that act in some step.
  std::vector<Hint> hints = {};
  std::vector<PicturePrompt> pictures = {};
  /// The share of the request's prompt and then of each region's, which sum to 1. Empty without
  /// regions.
  std::vector<at::Tensor> region_masks = {};
  /// Without the regions' tokens, which only the text encoder knows.
  ExtraInputs extras = {};
};

/// Reads, frames, preprocesses and encodes the pictures of a request's controls. What is slow is
/// done again only when its inputs change.
class ControlPictures {
 public:
  /// Decodes the pictures. Without a size or a picture to repaint, the request gets the size of the
  /// first control's picture.
  void load(Request& request, const Model& model, const JobContext& job);
  ControlInputs prepare(const OpenControls& open, const ControlSettings& settings,
                        const ResolvedRequest& request, const InputPicture& input,
                        const JobContext& job);

 private:
  struct Decoded {
    Picture picture;
    Texts notices;
  };
  struct Frame;

  const Picture& picture_of(const Record& record, const InputPicture& input);
  const Decoded& decode(const PictureFile& file);
  at::Tensor mask_of(const Record& record, const Frame& frame);
  at::Tensor features_of(const OpenControl& control, const Frame& frame, const JobContext& job);
  at::Tensor hint_of(const OpenControl& control, const Frame& frame, const JobContext& job);
  ControlInputs::PicturePrompt picture_prompt(const OpenIpAdapter& open, size_t index,
                                              const Frame& frame, const JobContext& job);

  /// The keys have a hash of the file or of the pixels.
  JobCache<size_t, Decoded> decoded_;
  JobCache<size_t, MaskReading> masks_;
  JobCache<std::pair<size_t, std::string>, Picture> hints_;
  JobCache<std::tuple<size_t, int, size_t, Target>, at::Tensor> features_;
  JobCache<std::tuple<size_t, size_t, Target, bool>, at::Tensor> encodings_;
};

}  // namespace overpaint
