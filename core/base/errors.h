#pragma once

#include <stdexcept>
#include <stop_token>
#include <string>

#include "base/strings.h"

namespace overpaint {

/// The base of all errors. Its arguments are joined into one sentence that names the cause.
class Error : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Error(const char* opening, const Parts&... parts)
      : std::runtime_error(str(opening, parts...)) {}
};

/// An error that the user can fix by changing a setting or a file.
class InputError : public Error {
 public:
  using Error::Error;
};

/// An allocation failed. The same work may succeed once memory has been freed.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

class DiskFull : public Error {
 public:
  using Error::Error;
};

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("The work was cancelled.") {}
};

inline void throw_if_cancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled();
}

/// Returns an exception's message for the user, without the backtrace that LibTorch appends.
inline std::string explain(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error)) return "There is not enough memory.";
  const std::string message = error.what();
  return message.substr(0, message.find('\n'));
}

}  // namespace overpaint
