#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace overpaint {

constexpr const char* kStarterModel = "starter";

struct Size {
  int width = 0;
  int height = 0;

  int64_t area() const { return int64_t{width} * height; }
  std::string text() const { return std::to_string(width) + "x" + std::to_string(height); }
  bool operator==(const Size&) const = default;
};

/// A picture as it was saved. It travels as bytes, since the engine may be on another machine.
struct PictureFile {
  std::string name;
  std::shared_ptr<const std::string> bytes;
};

struct Bytes {
  int64_t count = 0;
};

using Texts = std::vector<std::string>;

/// What every front end asks of the engine. A setting stays unset until the engine fills in the
/// model's default; declarations.cpp gives each one's name, range and help.
struct Request {
  std::optional<std::string> model;
  std::optional<std::string> family;
  std::optional<std::string> prediction;
  std::optional<std::string> vae;
  std::optional<Texts> overlays;
  std::optional<Texts> overlay_ignore;

  std::optional<Texts> loras;
  std::optional<Texts> embeddings;
  std::optional<std::string> refiner;

  std::optional<std::string> prompt;
  std::optional<std::string> negative;
  std::optional<std::string> prompt_syntax;
  std::optional<std::string> profile;
  std::optional<PictureFile> image;
  std::optional<double> strength;
  std::optional<int> steps;
  std::optional<double> guidance;
  std::optional<double> guidance_rescale;
  std::optional<uint64_t> seed;
  std::optional<std::string> sampler;
  std::optional<std::string> schedule;
  std::optional<double> eta;
  std::optional<int> clip_skip;
  std::optional<Size> size;
  std::optional<double> refiner_start;
  std::optional<int> vae_tile;

  std::optional<int> count;
  std::optional<int> batch;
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
};

PictureFile read_picture_file(const std::string& path);

uint64_t random_seed();

/// Splits `count` pictures, at seed + index, into requests of at most `batch`. An unset seed is
/// drawn here, and an unset count is one batch.
std::vector<Request> split_into_batches(const Request& request);

}  // namespace overpaint
