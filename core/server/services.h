#pragma once

#include "server/job_queue.h"
#include "server/options.h"

namespace overpaint::server {

/// The most pictures that one request may ask for, and the most pixels in all of them.
constexpr int kMaxApiPictures = 64;
constexpr int64_t kMaxApiResultPixels = int64_t{16384} * 16384;

struct ApiPicture {
  Blob png;
  /// Its settings, with every default filled in.
  Request settings;
};

/// What all routes share.
struct Services {
  Services(Engine given, size_t max_queue) : engine(std::move(given)), queue(engine, max_queue) {}

  /// Makes the batches in turn. After an interrupt, it returns the pictures that were finished.
  std::vector<ApiPicture> generate(const std::vector<Request>& batches, RunningJob& job) const;

  const Engine engine;
  ModelList models{engine};
  Options options{models};
  JobQueue queue;
};

/// Throws ApiError, naming `field`, if the request's pictures would be over the limits together.
void check_amount(const Request& request, const std::string& field);

/// Each API's routes. `services` must outlive them.
Routes a1111_job_routes(Services& services);
Routes a1111_list_routes(Services& services);
Routes controlnet_routes(Services& services);
Routes openai_routes(Services& services);

}  // namespace overpaint::server
