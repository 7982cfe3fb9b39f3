#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace overpaint {

constexpr const char* kStarterModel = "starter";
/// The edge ControlNet that comes with that model.
constexpr const char* kStarterControl = "starter-edges";
constexpr const char* kUsualDepthModel =
    "depth-anything/Depth-Anything-V2-Small-hf/model.safetensors";
constexpr int kUsualCannyLow = 100;
constexpr int kUsualCannyHigh = 200;
constexpr const char* kUpscalingModel = "stabilityai/stable-diffusion-x4-upscaler";
constexpr int kUsualMaskBlur = 4;
constexpr int kUsualMaskPadding = 32;
constexpr int kUsualNoiseLevel = 20;
constexpr int kUsualGraphCache = 9;
constexpr int kUsualReferenceSize = 1024;
constexpr size_t kMaxReferences = 10;
constexpr double kUsualRefinerStart = 0.8;
constexpr double kUsualHiresStrength = 0.7;
/// Fewer steps lie too far apart for the setting `fast` to reuse anything.
constexpr int kFewestFastSteps = 8;
/// What the settings `upscaler` and `hires-upscaler` may name in place of a file.
constexpr std::array<std::string_view, 6> kResizeFilters{
    "latent",         "latent-bicubic",       "latent-bicubic-antialiased",
    "latent-nearest", "latent-nearest-exact", "lanczos"};

inline bool is_resize_filter(std::string_view name) {
  return std::ranges::count(kResizeFilters, name) > 0;
}

struct Size {
  int width = 0;
  int height = 0;

  int64_t area() const { return int64_t{width} * height; }
  std::string text() const { return std::to_string(width) + "x" + std::to_string(height); }
  bool operator==(const Size&) const = default;
};

/// A file's bytes. They are shared, because a file can be large.
using Blob = std::shared_ptr<const std::string>;

inline Blob make_blob(std::string bytes) {
  return std::make_shared<const std::string>(std::move(bytes));
}

inline bool same_bytes(const Blob& first, const Blob& second) {
  return first == second || (first && second && *first == *second);
}

/// A picture's file. It travels as bytes, because the engine may be on another machine. The bytes
/// are null while only the path is known.
struct PictureFile {
  std::string name;
  Blob bytes;
};

struct Bytes {
  int64_t count = 0;
};

using Texts = std::vector<std::string>;
using PictureFiles = std::vector<PictureFile>;

inline bool same_pictures(const PictureFiles& first, const PictureFiles& second) {
  return std::ranges::equal(first, second, same_bytes, &PictureFile::bytes, &PictureFile::bytes);
}

/// One entry of a setting that is a list of records. The setting's declaration lists the fields.
struct Record {
  using Value = std::variant<std::string, double, int, uint64_t, bool, Size, PictureFile>;

  /// Returns null if the field is unset.
  template <class T>
  const T* find(const std::string& name) const {
    return fields.contains(name) ? &std::get<T>(fields.at(name)) : nullptr;
  }

  template <class T>
  T value_or(const std::string& name, const T& fallback) const {
    return fields.contains(name) ? std::get<T>(fields.at(name)) : fallback;
  }

  std::map<std::string, Value> fields;
};

using Records = std::vector<Record>;

// A request is what a front end asks of the engine. Each kind of job has a type of its own, whose
// members are exactly the settings that it takes; job_requests.h has the other jobs' types. A
// setting stays unset until the engine fills in the model's default. The files in declarations/
// give each setting's name, range and help.

/// The weights that make up the model.
struct ModelSettings {
  std::optional<std::string> model;
  std::optional<std::string> family;
  std::optional<std::string> prediction;
  std::optional<std::string> variant;
  std::optional<std::string> text_encoder;
  std::optional<std::string> vae;
  std::optional<Texts> overlays;
  std::optional<Texts> overlay_ignore;
};

/// What steers a picture beside its prompt.
struct ControlSettings {
  std::optional<Records> controls;
  std::optional<Records> ip_adapters;
  std::optional<Records> regions;
};

/// The files that are loaded in addition to the model.
struct AdditionSettings : ControlSettings {
  std::optional<Texts> loras;
  std::optional<Texts> embeddings;
  std::optional<std::string> refiner;
  std::optional<std::string> interposer;
  std::optional<std::string> upscaler;
  std::optional<std::string> hires_upscaler;
};

/// Where and how the networks run.
struct EngineSettings {
  std::optional<std::string> device;
  std::optional<std::string> dtype;
  std::optional<std::string> text_dtype;
  std::optional<std::string> vae_dtype;
  std::optional<bool> eager;
  std::optional<bool> eager_unet;
  std::optional<bool> eager_vae;
  std::optional<int> threads;
  std::optional<Bytes> memory_limit;
  std::optional<int> idle_unload;
  std::optional<std::string> graphs;
  std::optional<int> graph_cache;
  std::optional<std::string> tuning;
  std::optional<bool> untuned;
  std::optional<Texts> pins;
  std::optional<std::string> preview_decoder;
};

/// A second pass, which is A1111's hires fix: the result is enlarged and repainted. A scale or a
/// size asks for it, and what is unset is as in the first pass.
struct SecondPassSettings {
  std::optional<double> hires_scale;
  std::optional<Size> hires_size;
  std::optional<double> hires_strength;
  std::optional<int> hires_steps;
  std::optional<std::string> hires_sampler;
  std::optional<std::string> hires_schedule;
  std::optional<double> hires_guidance;
  std::optional<std::string> hires_prompt;
  std::optional<std::string> hires_negative;

  bool has_second_pass() const { return hires_scale || hires_size; }
};

/// The request for pictures.
struct Request : ModelSettings, AdditionSettings, EngineSettings, SecondPassSettings {
  std::optional<std::string> prompt;
  std::optional<std::string> negative;
  std::optional<std::string> prompt_syntax;
  std::optional<std::string> emphasis;
  std::optional<std::string> profile;
  std::optional<PictureFile> image;
  std::optional<PictureFile> mask;
  std::optional<int> mask_blur;
  std::optional<std::string> mask_area;
  std::optional<int> mask_padding;
  std::optional<std::string> mask_means;
  std::optional<double> strength;
  std::optional<std::string> strength_means;
  std::optional<PictureFiles> references;
  std::optional<int> reference_size;
  std::optional<int> steps;
  std::optional<double> guidance;
  std::optional<double> guidance_rescale;
  std::optional<uint64_t> seed;
  std::optional<uint64_t> variation_seed;
  std::optional<double> variation_strength;
  std::optional<std::string> sampler;
  std::optional<std::string> schedule;
  std::optional<double> eta;
  std::optional<int> clip_skip;
  std::optional<Size> size;
  std::optional<std::string> fit;
  std::optional<double> refiner_start;
  std::optional<int> vae_tile;
  std::optional<int> noise_level;
  std::optional<int> tile;
  std::optional<bool> fast;

  std::optional<int> count;
  std::optional<int> batch;
  std::optional<Texts> saved;
};

/// The tool whose noise, sigmas and strength rule are followed.
enum class Profile : uint8_t { Diffusers, A1111 };

/// How many steps img2img runs.
inline int steps_at_strength(int steps, double strength, Profile profile) {
  if (profile == Profile::Diffusers) return static_cast<int>(steps * strength);
  return static_cast<int>(steps * std::min(strength, 0.999)) + 1;
}

inline Profile profile_of(const Request& resolved) {
  return resolved.profile == "a1111" ? Profile::A1111 : Profile::Diffusers;
}

int steps_run(const Request& resolved);
/// How many times the UNet runs for one picture. A run of a second pass counts by its area.
double unet_passes(const Request& resolved);

/// The request of the second pass as img2img, without its picture. `first` must have a size.
Request second_pass_of(const Request& first);
void remove_second_pass(Request& request);
/// True if the request may only enlarge its picture, and run no step.
inline bool only_enlarges(const Request& request) {
  return request.upscaler && request.strength == 0;
}

/// Beyond 2.25 times the area that it was trained on, a model is slow and repeats its subjects.
inline bool is_too_large(Size size, int native_side) {
  return 4 * size.area() > 9 * Size{native_side, native_side}.area();
}

PictureFile read_picture_file(const std::string& path);

uint64_t random_seed();

/// Draws the seeds that are needed and unset.
void draw_seeds(Request& request);

/// Copies the input picture, the mask, the references and the controls, whose bytes a reply does
/// not send back.
void copy_pictures(Request& request, const Request& source);
/// The request for a later picture of a series. It adds `index` to the seed or, for variations,
/// to the variation seed.
Request nth_picture(Request request, uint64_t index);

/// Splits `count` pictures into requests of at most `batch`. Unset seeds are drawn here, and an
/// unset count is one batch.
std::vector<Request> split_into_batches(Request request);

/// The setting `overlay` without the entries for one component.
Texts without_overlay_for(const std::string& component, Texts overlays);

}  // namespace overpaint
