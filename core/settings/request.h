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

/// What every front end asks of the engine. A setting stays unset until the engine fills in the
/// model's default; settings.cpp declares each one's name, range and help.
struct Request {
  std::optional<std::string> model;
  std::optional<std::string> prompt;
  std::optional<std::string> negative;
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
  std::optional<int> count;
  std::optional<std::string> device;
  std::optional<std::string> dtype;
  std::optional<bool> eager;
  std::optional<int> threads;
};

PictureFile read_picture_file(const std::string& path);

uint64_t random_seed();

/// One request for each of `count` pictures, at seed + index. An unset seed is drawn here.
std::vector<Request> single_picture_requests(const Request& request);

}  // namespace overpaint
