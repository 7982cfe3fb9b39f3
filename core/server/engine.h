#pragma once

#include <functional>

#include "protocol/job_kinds.h"
#include "protocol/observer.h"
#include "server/http.h"

namespace overpaint::server {

/// The engine behind a server: one in the same process, or the studio's.
struct Engine {
  /// Runs a job of the protocol, and returns the message that ends it. Jobs that use a model come
  /// from one thread, and those about the library from others.
  std::function<Message(const Message& job, Observer& observer)> run_job;
  /// Called on the first of those threads, each second while there is no job.
  std::function<void()> idle = [] {};

  /// Throws ApiError if the job fails, and Cancelled.
  template <class Kind>
  typename Kind::Reply run(Kind kind, const typename Kind::Body& body, Observer& observer) const {
    const Message outcome = run_job(kind.message(body), observer);
    if (outcome.type == "cancelled") throw Cancelled();
    if (outcome.type == "done") return read_reply<typename Kind::Reply>(outcome);
    const auto failure = read_reply<reply::Failed>(outcome);
    throw ApiError(failure.wrong_input ? kUnprocessable : 500, failure.error);
  }
};

}  // namespace overpaint::server
