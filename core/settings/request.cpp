#include "settings/request.h"

#include <random>

#include "base/files.h"
#include "base/numbers.h"

namespace overpaint {

PictureFile read_picture_file(const std::string& path) {
  return {path, std::make_shared<const std::string>(read_file(path, kGibibyte))};
}

uint64_t random_seed() { return std::random_device()(); }

std::vector<Request> split_into_batches(const Request& request) {
  const int batch = request.batch.value_or(1);
  const int count = request.count.value_or(batch);
  const uint64_t seed = request.seed ? *request.seed : random_seed();
  std::vector<Request> batches;
  for (int first = 0; first < count; first += batch) {
    Request& next = batches.emplace_back(request);
    next.seed = seed + first;
    next.count.reset();
    if (request.batch) next.batch = std::min(batch, count - first);
  }
  return batches;
}

}  // namespace overpaint
