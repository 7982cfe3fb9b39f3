#include "pipelines/controls/control_inputs.h"

#include <ATen/ops/stack.h>

#include "base/errors.h"
#include "media/decoding.h"
#include "media/mask_file.h"
#include "pipelines/resolve.h"
#include "runtime/recovery.h"
#include "runtime/tiling.h"
#include "settings/controls.h"
#include "settings/settings.h"
#include "vision/lines.h"
#include "vision/pixels.h"
#include "vision/preprocess.h"

namespace overpaint {
namespace {

size_t hash_of(const Picture& picture) {
  const std::string_view bytes(reinterpret_cast<const char*>(picture.rgb.data()),
                               picture.rgb.size());
  return next_version(std::hash<std::string_view>()(bytes), picture.size.text());
}

at::Tensor from_0_to_1(const Picture& picture) { return to_tensor(picture).add_(1).div_(2); }

/// Also tells the user of a control that would change nothing.
bool acts(const Record& record, StepRange range, const ResolvedRequest& request,
          Observer& observer) {
  const size_t steps = request.schedule.steps.size();
  for (size_t index = 0; index < steps; ++index) {
    if (range.contains(index, steps)) return record.value_or("strength", 1.) != 0;
  }
  observer.notice(str("The range of ", fs::path(*record.find<std::string>("file")),
                      " holds none of the ", counted(steps, "step"), ", so it has no effect."));
  return false;
}

}  // namespace

/// Lays a control's pictures over the picture that is repainted, or else over the result.
struct ControlPictures::Frame {
  const ResolvedRequest& request;
  const InputPicture& input;
  Observer& observer;

  bool has_input() const { return request.mode != Mode::TextToImage; }

  Picture seen(const Picture& picture) const {
    return has_input() ? input.framed(picture, request, request.size)
                       : cover(picture, request.size);
  }
};

void ControlPictures::load(Request& request, const Model& model, const JobContext& job) {
  decoded_.start_job();
  masks_.start_job();
  hints_.start_job();
  features_.start_job();
  encodings_.start_job();
  for (const Records& records :
       {request.controls.value_or(Records()), request.ip_adapters.value_or(Records())}) {
    for (const Record& record : records) {
      const auto* file = record.find<PictureFile>("image");
      if (!file && !request.image)
        throw InputError("There is no picture for ", fs::path(*record.find<std::string>("file")),
                         ": give it an image, or a picture to repaint.");
      for (const std::string& notice : file ? decode(*file).notices : Texts())
        job.observer.notice(notice);
    }
  }
  if (request.size || request.image || request.controls.value_or(Records()).empty()) return;
  const Size own = decode(*request.controls->front().find<PictureFile>("image")).picture.size;
  request.size = choose_size(std::nullopt, own, model.capabilities, job.observer);
}

ControlInputs ControlPictures::prepare(const OpenControls& open, const ControlSettings& settings,
                                       const ResolvedRequest& request, const InputPicture& input,
                                       const JobContext& job) {
  const Frame frame{request, input, job.observer};
  ControlInputs inputs{.extras = open.extras()};
  for (const OpenControl& each : open.controls) {
    if (!acts(each.record, each.range, request, job.observer)) continue;
    at::Tensor features = features_of(each, frame, job);
    if (each.control.types > 0)
      features = features.add(each.control.type_bias(features, each.type));
    inputs.hints.push_back({&each, features, mask_of(each.record, frame)});
  }
  for (const OpenIpAdapter& each : open.adapters)
    inputs.pictures.push_back(picture_prompt(each, inputs.pictures.size(), frame, job));

  for (const Record& region : settings.regions.value_or(Records()))
    inputs.region_masks.push_back(mask_of(region, frame));
  if (inputs.region_masks.empty()) return inputs;
  // Regions share the pixels where they overlap, and the request's prompt has what is left.
  const at::Tensor total = at::stack(inputs.region_masks).sum(0);
  for (at::Tensor& mask : inputs.region_masks) mask = mask.div(total.clamp_min(1));
  inputs.region_masks.insert(inputs.region_masks.begin(), total.neg().add(1).clamp_min(0));
  return inputs;
}

const ControlPictures::Decoded& ControlPictures::decode(const PictureFile& file) {
  return decoded_.get(std::hash<std::string>()(*file.bytes), [&] {
    Decoded decoded;
    decoded.picture = decode_picture(file, decoded.notices);
    return decoded;
  });
}

const Picture& ControlPictures::picture_of(const Record& record, const InputPicture& input) {
  const auto* file = record.find<PictureFile>("image");
  return file ? decode(*file).picture : input.picture();
}

at::Tensor ControlPictures::mask_of(const Record& record, const Frame& frame) {
  const auto* file = record.find<PictureFile>("mask");
  if (!file) return {};
  const MaskReading& reading = masks_.get(std::hash<std::string>()(*file->bytes + file->name),
                                          [&] { return read_mask_file(*file); });
  for (const std::string& notice : reading.notices) frame.observer.notice(notice);
  if (!bounds_of(reading.mask))
    frame.observer.notice(
        str("The mask ", fs::path(file->name), " marks nothing: white is where it acts."));
  const Picture grey =
      grey_picture(reading.mask.size, [&](int64_t at) { return reading.mask.levels[at]; });
  return from_0_to_1(frame.seen(grey)).narrow(3, 0, 1);
}

at::Tensor ControlPictures::features_of(const OpenControl& control, const Frame& frame,
                                        const JobContext& job) {
  const at::Tensor hint = hint_of(control, frame, job).contiguous();
  const auto embed = [&](const at::Tensor& part, TileCorner) {
    const Size size{static_cast<int>(part.size(2)), static_cast<int>(part.size(1))};
    return run_once(control.network, {size}, {{"hint", part}}, job).at("features");
  };
  // The embedding of a large hint would take more memory than a step on one tile.
  const auto embed_in_tiles = [&] {
    const int64_t factor = control.control.size_factor;
    const Size tile = frame.request.schedule_options.size;
    if (tile == frame.request.size) return embed(hint, {});
    return in_tiles(hint, {hint.size(1) / factor, tile.height / factor},
                    {hint.size(2) / factor, tile.width / factor}, factor, 1, embed);
  };
  const std::string_view bytes(static_cast<const char*>(hint.const_data_ptr()), hint.nbytes());
  return features_.get(
      {next_version(std::hash<std::string_view>()(bytes), frame.request.size.text()),
       frame.request.tile, control.network.spec().weights.version(), control.network.target()},
      embed_in_tiles);
}

at::Tensor ControlPictures::hint_of(const OpenControl& control, const Frame& frame,
                                    const JobContext& job) {
  const Picture picture = frame.seen(picture_of(control.record, frame.input));
  const PreprocessRequest request = preprocess_request(control.record);
  if (request.kind == "drawing" && !control.record.fields.contains("preprocess")) {
    const fs::path name = *control.record.find<std::string>("file");
    if (is_drawing(picture))
      job.observer.notice(
          str("The drawing is inverted for ", name, ", which takes white lines on black."));
    if (is_colourful(picture))
      job.observer.notice(str("The control ", name,
                              " takes lines, and its picture is in colour: add preprocess=",
                              control_type(control.record), "."));
  }
  const DepthEstimator* depth = control.depth ? &*control.depth : nullptr;
  const std::string method = str(json_text(settings_to_json(request)),
                                 depth ? str(depth->network().spec().weights.version(),
                                             name_of(depth->network().target().precision))
                                       : "");
  at::Tensor hint = from_0_to_1(hints_.get(
      {hash_of(picture), method}, [&] { return preprocess(picture, request, depth, job); }));
  if (control_type(control.record) == "repaint" && frame.request.mode == Mode::Inpainting)
    hint = hint.masked_fill(frame.input.mask(frame.request.size).gt(0.5),
                            control.control.masked_value);
  return control.control.takes_bgr ? hint.flip(3) : hint;
}

ControlInputs::PicturePrompt ControlPictures::picture_prompt(const OpenIpAdapter& open,
                                                             size_t index, const Frame& frame,
                                                             const JobContext& job) {
  const double strength = acts(open.record, open.range, frame.request, job.observer)
                              ? open.record.value_or("strength", 1.)
                              : 0;
  const std::string mode = open.record.value_or<std::string>("mode", "all");
  const auto is_on = [&](const std::string& layer) {
    return mode == "all" ||
           std::ranges::any_of(open.adapter.layers_of_mode.at(mode),
                               [&](const std::string& start) { return layer.starts_with(start); });
  };
  const auto inputs_for = [&](const Picture* picture) {
    const ManagedNetwork& encoder = open.encoder.network();
    const at::Tensor& encoding =
        encodings_.get({picture ? hash_of(*picture) : 0, encoder.spec().weights.version(),
                        encoder.target(), open.adapter.takes_states},
                       [&] { return open.encoder.encode(picture, open.adapter, job); });
    Tensors inputs;
    for (const auto& [name, tensor] :
         run_once(open.network, {.tokens = open.encoder.tokens_for(open.adapter)},
                  {{"encoding", encoding}}, job)) {
      // An attention's result is in proportion to its values, so they carry the strength.
      inputs[str("picture.", index, ".", name)] =
          name.ends_with(".values") ? tensor.mul(is_on(name) ? strength : 0) : tensor;
    }
    return inputs;
  };
  return {open.range, inputs_for(&picture_of(open.record, frame.input)),
          frame.request.guidance > 1 ? inputs_for(nullptr) : Tensors(),
          mask_of(open.record, frame)};
}

}  // namespace overpaint
