#pragma once

#include <stop_token>
#include <string>

#include "media/picture.h"
#include "protocol/replies.h"

namespace overpaint {

/// Receives a job's progress and notices. Its methods are called on the job's thread.
class Observer {
 public:
  explicit Observer(std::stop_token stop = {}) : stop_(std::move(stop)) {}
  virtual ~Observer() = default;

  const std::stop_token& stop() const { return stop_; }

  virtual void progress(const Progress&) {}
  /// Reports something that was adjusted or left out, in one sentence.
  virtual void notice(const std::string&) {}
  /// Reports a skipped item. There may be very many, and any thread may call this.
  virtual void problem(const std::string&) {}
  virtual bool wants_previews() const { return false; }
  virtual void preview(const Picture&) {}

 private:
  std::stop_token stop_;
};

}  // namespace overpaint
