#pragma once

#include <stop_token>
#include <string>

#include "media/picture.h"
#include "protocol/progress.h"

namespace overpaint {

/// Whoever a job works for. Its methods are called on the job's thread.
class Observer {
 public:
  explicit Observer(std::stop_token stop = {}) : stop_(std::move(stop)) {}
  virtual ~Observer() = default;

  const std::stop_token& stop() const { return stop_; }

  virtual void progress(const Progress&) {}
  /// One sentence on something that was adjusted or left out.
  virtual void notice(const std::string&) {}
  /// One sentence on an item that is left out, of which there may be very many. Any thread may
  /// call.
  virtual void problem(const std::string&) {}
  virtual bool wants_previews() const { return false; }
  virtual void preview(const Picture&) {}

 private:
  std::stop_token stop_;
};

}  // namespace overpaint
