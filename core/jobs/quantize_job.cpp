#include "jobs/quantize_job.h"

#include "backend/kernel_check.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "models/family.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "pipelines/picture_generator.h"
#include "settings/settings.h"
#include "weights/gguf_writer.h"
#include "weights/quantised.h"
#include "weights/quantiser.h"
#include "weights/weight_scales.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

/// What is quantised.
struct QuantizeInput {
  WeightSource weights;
  /// What the new file is named after.
  std::string name;
  /// The key of Model::weights; unset if the model could not be opened.
  std::optional<std::string> component = {};
  /// True if the weights are the whole file that the request names as its model.
  bool is_model = false;
};

std::string component_of(const Model& model, const std::string& asked) {
  const char* denoiser = model.weights.contains("unet") ? "unet" : "transformer";
  // SDXL's second text encoder is by far the larger.
  const char* text = model.weights.contains("text_encoder_2") ? "text_encoder_2" : "text_encoder";
  if (asked == "text" && !model.weights.contains(text))
    throw InputError("This ", model.family, " model has no text encoder.");
  return asked == "text" ? text : denoiser;
}

QuantizeInput component_input(const Request& request, const std::string& asked,
                              Observer& observer) {
  const std::shared_ptr<const Model> model = open_model(request, observer);
  const std::string component = component_of(*model, asked);
  for (const std::string& overlay : request.overlays.value_or(Texts())) {
    if (overlay.starts_with(component + "="))
      throw InputError("The ", component,
                       " has an overlay, so quantise that file, or the model without it.");
  }
  const WeightSource& loaded = model->weights.at(component);
  WeightSource weights{.origin = loaded.origin};
  for (const auto& [path, stamp] : loaded.files) {
    // The list also has the shards' index, and a vision tower, which stays in its own file.
    if (!has_weights_extension(path) || contains(lower_case(path.filename().string()), "mmproj"))
      continue;
    WeightSource shard = open_weights_file(path);
    weights.metadata.merge(shard.metadata);
    weights.absorb(std::move(shard));
  }
  const std::string name = library_name((fs::path(*request.model) / "").parent_path());
  return {std::move(weights), asked == "text" ? str(name, "-", component) : name, component};
}

QuantizeInput open_input(const Request& request, const std::string& asked, Observer& observer) {
  if (asked == "vae" || asked == "all")
    throw InputError("The component must be unet, transformer or text: a VAE is not quantised.");
  const Location location = locate(*request.model, FileKind::Checkpoint, observer);
  if (location.folder || asked == "text") return component_input(request, asked, observer);

  QuantizeInput input{open_weights_file(location.file), library_name(location.file), {}, true};
  const FileKind kind = identify(location.file).kind;
  if (kind != FileKind::Checkpoint && kind != FileKind::TextEncoder && kind != FileKind::Other)
    throw InputError("The file ", location.file, " is ", phrase_for(kind),
                     ", which is not quantised.");
  try {
    input.component = component_of(*open_model(request, observer), asked);
  } catch (const InputError& error) {
    observer.notice(str("No step can be run to measure the error. ", error.what()));
  }
  return input;
}

/// Without an output, the file goes into a folder of its own in Overpaint's data.
fs::path output_path(const QuantizeRequest& request, const QuantizeInput& input,
                     BlockFormat format) {
  const fs::path output =
      request.output.value_or(data_folder() / "quantised" / str(std::hex, input.weights.version()));
  if (lower_case(output.extension().string()) == ".gguf") return fs::absolute(output);
  if (has_weights_extension(output))
    throw InputError("The output must be a folder or a .gguf file, not ", output, ".");
  return fs::absolute(output / str(input.name, "-", name_of(format), ".gguf")).lexically_normal();
}

void add_overlay(Request& request, const std::string& component, const fs::path& file) {
  if (!request.overlays) request.overlays.emplace();
  request.overlays->push_back(str(component, "=", file.string()));
}

/// The latents after one step that repaints the sample sketch. No weight is kept in memory, since
/// the model may not fit there.
// NOLINTNEXTLINE(performance-unnecessary-value-param): the members of its bases are changed.
at::Tensor one_step(Request request, Observer& observer) {
  Observer quiet(observer.stop());
  Runtime runtime{Residency()};
  runtime.residency.keep_no_weights();
  request.memory_limit.reset();
  request.prompt = "green hills and a lake under snowy mountains, on a sunny day";
  const Pipeline pipeline = PipelineLoader(runtime).open(request, quiet);
  runtime.declare(pipeline.networks());
  const int side = std::min(pipeline.base.capabilities().native_side, 256);
  request.size = {side, side};
  request.image = read_picture_file(resource_folder() / "sketch.png");
  request.steps = 2;
  request.strength = 0.5;
  request.guidance = 1 - pipeline.base.capabilities().guidance_offset;
  request.seed = 0;
  Stages stages;
  return PictureGenerator().generate(pipeline, request, {quiet, stages}).latents;
}

std::optional<double> step_error(const Request& before, const QuantizeInput& input,
                                 const fs::path& file, Observer& observer) try {
  observer.progress({"check", "the error of one step"});
  Request after = before;
  if (input.is_model) {
    // As overlays, the new weights keep what the old file's name and folder say of the model.
    const std::shared_ptr<const Model> model = open_model(before, observer);
    for (const auto& [name, weights] : model->weights) {
      if (weights.files.contains(input.weights.files.begin()->first) && name != "vae" &&
          name != "vision_encoder")
        add_overlay(after, name, file);
    }
  } else {
    add_overlay(after, *input.component, file);
  }
  return relative_error(one_step(after, observer), one_step(before, observer));
} catch (const InputError& error) {
  observer.notice(str("No step can be run to measure the error. ", error.what()));
  return std::nullopt;
}

}  // namespace

reply::Quantisation quantize(const QuantizeRequest& request, Observer& observer) {
  if (!request.model) throw InputError("Quantising needs a model.");
  const auto settings = convert_request<Request>(request);
  // This checks the device before the long work, and sets the number of threads.
  choose_targets(settings, observer);
  const BlockFormat format =
      *std::ranges::find(kQuantiserFormats, request.to.value_or("q8_0"),
                         [](BlockFormat each) { return lower_case(name_of(each)); });
  const QuantizeInput input = open_input(settings, request.component.value_or(""), observer);
  const fs::path file = output_path(request, input, format);

  reply::Quantisation report{file, std::string(name_of(format)), input.component,
                             stored_bytes(input.weights)};
  Progress progress{.stage = "quantize"};
  bool has_blocks = false;
  for (const auto& [name, tensor] : input.weights.tensors) {
    const GgmlType& type = saved_ggml_type(name, tensor, format);
    refuse_unscaled_integers(input.weights, {{name, tensor.shape}});
    has_blocks |= type.format() != nullptr;
    ++report.types[type.name()];
    report.bytes += type.bytes(tensor.elements());
    progress.total += tensor.elements();
  }
  if (!has_blocks)
    throw InputError("The weights in ", input.weights.origin,
                     " have no layer that can be quantised.");
  for (const auto& [path, stamp] : input.weights.files) {
    if (std::error_code missing; fs::equivalent(path, file, missing))
      throw InputError("The output ", file, " is the file that is being quantised.");
  }
  if (request.output && request.overwrite != true && fs::exists(file))
    throw InputError("The file ", file, " exists: add --overwrite to replace it.");
  if (std::ranges::any_of(input.weights.tensors,
                          [](const auto& entry) { return entry.second.read.quantised != nullptr; }))
    observer.notice(
        "These weights are quantised already, so they are rounded twice. The original file would "
        "give a better result.");
  if (request.check == true) return report;

  make_folder(file.parent_path());
  check_writable(file);
  const Stopwatch stopwatch;
  save_gguf(file, input.weights, format, [&](int64_t done) {
    throw_if_cancelled(observer.stop());
    const bool is_new_percent = 100 * done / progress.total > 100 * progress.done / progress.total;
    progress.done = done;
    if (!is_new_percent) return;
    progress.seconds_left = stopwatch.seconds() * static_cast<double>(progress.total - done) /
                            static_cast<double>(done);
    observer.progress(progress);
  });
  if (input.component) report.step_error = step_error(settings, input, file, observer);
  return report;
}

}  // namespace overpaint
