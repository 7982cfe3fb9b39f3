#include "settings/request.h"

#include <random>

#include "base/files.h"
#include "base/numbers.h"

namespace overpaint {

PictureFile read_picture_file(const std::string& path) {
  return {path, std::make_shared<const std::string>(read_file(path, kGibibyte))};
}

uint64_t random_seed() { return std::random_device()(); }

std::vector<Request> single_picture_requests(const Request& request) {
  std::vector<Request> singles(request.count.value_or(1), request);
  uint64_t seed = request.seed ? *request.seed : random_seed();
  for (Request& single : singles) {
    single.seed = seed++;
    single.count.reset();
  }
  return singles;
}

}  // namespace overpaint
