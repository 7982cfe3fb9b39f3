#include "backend/target.h"

#include <ATen/Parallel.h>

#include "backend/cpu/instruction_sets.h"
#include "backend/gpu.h"
#include "base/errors.h"

namespace overpaint {
namespace {

/// Selects the card that "cuda" or "cuda:N" stands for.
int choose_card(const std::string& asked) {
  if (const auto obstacle = cuda_obstacle()) {
    throw InputError("CUDA cannot be used: ", obstacle->cause,
                     "; overpaint doctor names the remedy.");
  }
  const CudaFacts& facts = gpu()->facts();
  const int index = asked == "cuda" ? facts.first_usable(facts.cards).value()
                                    : std::stoi(asked.substr(asked.find(':') + 1));
  if (index >= std::ssize(facts.cards)) {
    throw InputError("There is no ", asked, ": CUDA finds ", counted(facts.cards.size(), "card"),
                     ", numbered from 0.");
  }
  if (const auto obstacle = facts.obstacle_to(facts.cards[index])) {
    throw InputError("The device ", asked, " cannot be used: ", obstacle->cause, ".");
  }
  gpu()->select(index);
  return index;
}

Precision choose_precision(const std::string& asked, Device device, Observer& observer) {
  if (asked == "fp32") return Precision::Fp32;
  if (asked == "bf16" && device == Device::Cuda && !gpu()->card().has_bf16()) {
    observer.notice(str("The ", gpu()->card().name, " has no bf16, so fp32 is used instead."));
    return Precision::Fp32;
  }
  if (asked == "bf16") return Precision::Bf16;
  if (device == Device::Cuda) {
    if (asked == "fp16") return Precision::Fp16;
    const Precision usual = gpu()->card().has_sound_fp16() ? Precision::Fp16 : Precision::Fp32;
    if (asked == "int16") {
      observer.notice(str("int16 is for CPUs, so ", name_of(usual), " is used instead."));
    }
    return usual;
  }
  if (asked == "int16") return Precision::Int16;
  const Precision best =
      cpu::best_instruction_set().native_bf16 ? Precision::Bf16 : Precision::Int16;
  if (asked == "fp16") {
    observer.notice(str("fp16 is very slow on a CPU, so ", name_of(best), " is used instead."));
  }
  return best;
}

/// The fastest precision of the card that has the range of fp32.
Precision wide_gpu_precision() {
  return gpu()->card().has_bf16() ? Precision::Bf16 : Precision::Fp32;
}

}  // namespace

std::string name_of(Device device) { return device == Device::Cuda ? "cuda" : "cpu"; }

std::string name_of(Precision precision) {
  if (precision == Precision::Fp32) return "fp32";
  if (precision == Precision::Int16) return "int16";
  return precision == Precision::Bf16 ? "bf16" : "fp16";
}

std::string device_name(const Target& target) {
  return name_of(target.device) + (target.card > 0 ? str(":", target.card) : "");
}

double kernel_tolerance(Precision precision) {
  if (precision == Precision::Int16) return 2e-3;
  return precision == Precision::Fp32 ? 1e-5 : 6e-3;
}

Device best_device() { return gpu() ? Device::Cuda : Device::Cpu; }

Targets choose_targets(const Request& request, Observer& observer) {
  const Device best = best_device();
  const std::string asked_device = request.device.value_or(name_of(best));
  const Device device = asked_device == "cpu" ? Device::Cpu : Device::Cuda;
  const int card = device == Device::Cuda ? choose_card(asked_device) : 0;

  static const int default_threads = at::get_num_threads();
  const int threads = request.threads.value_or(default_threads);
  if (threads != at::get_num_threads()) at::set_num_threads(threads);

  const auto target = [&](const std::optional<std::string>& dtype, std::optional<bool> eager) {
    const std::string asked = dtype.value_or(request.dtype.value_or(""));
    return Target{device, choose_precision(asked, device, observer),
                  request.eager.value_or(false) || eager.value_or(false), card};
  };
  Targets targets{target(request.text_dtype, {}), target({}, request.eager_unet),
                  target(request.vae_dtype, request.eager_vae)};
  // SDXL's VAE overflows in fp16, and its config cannot be trusted to say so.
  if (!request.vae_dtype && targets.vae.precision == Precision::Fp16) {
    targets.vae.precision = wide_gpu_precision();
  }
  return targets;
}

Targets without_default_fp16(Targets targets, const Request& request) {
  for (const auto& [target, asked] :
       {std::pair(&targets.text, request.text_dtype ? request.text_dtype : request.dtype),
        {&targets.unet, request.dtype}}) {
    if (target->precision == Precision::Fp16 && asked != "fp16")
      target->precision = wide_gpu_precision();
  }
  return targets;
}

}  // namespace overpaint
