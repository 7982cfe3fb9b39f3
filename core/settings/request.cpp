#include "settings/request.h"

#include <random>

#include "base/errors.h"
#include "base/files.h"
#include "base/numbers.h"
#include "settings/job_requests.h"

namespace overpaint {

PictureFile read_picture_file(const std::string& path) {
  return {path, make_blob(read_file(path, kGibibyte))};
}

AnyRequest request_for_job(std::string_view job) {
  if (job == "generate") return BatchRequest();
  if (job == "vary") return VaryRequest();
  if (job == "enlarge") return EnlargeRequest();
  if (job == "embed") return EmbedRequest();
  if (job == "compile" || job == "compile_graphs") return CompileRequest();
  if (job == "tune") return TuneRequest();
  if (job == "quantize") return QuantizeRequest();
  if (job == "select") return SelectRequest();
  if (job == "train") return TrainRequest();
  throw InputError("There is no kind of job named ", job, ".");
}

uint64_t random_seed() { return std::random_device()(); }

int steps_run(const Request& resolved) {
  return steps_at_strength(resolved.steps.value(), resolved.strength.value_or(1),
                           profile_of(resolved));
}

double unet_passes(const Request& resolved) {
  const bool is_second_order = resolved.sampler == "heun" || resolved.sampler == "dpmpp_sde";
  const double first = std::max(steps_run(resolved), 1) * (resolved.guidance > 1 ? 2.0 : 1.0) *
                       (is_second_order ? 2 : 1);
  if (!resolved.has_second_pass() || !resolved.size) return first;
  Request second = second_pass_of(resolved);
  if (profile_of(second) == Profile::A1111) second.strength = 1;
  return first + unet_passes(second) * static_cast<double>(second.size->area()) /
                     static_cast<double>(resolved.size->area());
}

Request second_pass_of(const Request& first) {
  Request second = first;
  const auto scaled = [&](int side) {
    return static_cast<int>(side * first.hires_scale.value_or(1));
  };
  second.size =
      first.hires_size.value_or(Size{scaled(first.size.value().width), scaled(first.size->height)});
  second.strength = first.hires_strength.value_or(kUsualHiresStrength);
  if (first.hires_steps) second.steps = first.hires_steps;
  if (first.hires_sampler) second.sampler = first.hires_sampler;
  if (first.hires_schedule) second.schedule = first.hires_schedule;
  if (first.hires_guidance) second.guidance = first.hires_guidance;
  if (first.hires_prompt) second.prompt = first.hires_prompt;
  if (first.hires_negative) second.negative = first.hires_negative;
  second.upscaler.reset();
  remove_second_pass(second);
  return second;
}

void remove_second_pass(Request& request) {
  static_cast<SecondPassSettings&>(request) = {};
  request.hires_upscaler.reset();
}

void draw_seeds(Request& request) {
  if (!request.seed) request.seed = random_seed();
  if (request.variation_strength > 0 && !request.variation_seed)
    request.variation_seed = random_seed();
}

Request nth_picture(Request request, uint64_t index) {
  auto& seed = request.variation_strength > 0 ? request.variation_seed : request.seed;
  seed.value() += index;
  return request;
}

std::vector<Request> split_into_batches(Request request) {
  const int batch = request.batch.value_or(1);
  const int count = request.count.value_or(batch);
  draw_seeds(request);
  std::vector<Request> batches;
  for (int first = 0; first < count; first += batch) {
    Request& next = batches.emplace_back(nth_picture(request, first));
    next.count.reset();
    if (request.batch) next.batch = std::min(batch, count - first);
  }
  return batches;
}

void copy_pictures(Request& request, const Request& source) {
  request.image = source.image;
  request.mask = source.mask;
  request.references = source.references;
  static_cast<ControlSettings&>(request) = source;
}

Texts without_overlay_for(const std::string& component, Texts overlays) {
  std::erase_if(overlays,
                [&](const std::string& overlay) { return overlay.starts_with(component + "="); });
  return overlays;
}

}  // namespace overpaint
