#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace overpaint {

/// Hands values from one thread to another, which makes the first wait when it is far ahead.
template <class Value>
class Channel {
 public:
  explicit Channel(size_t capacity) : capacity_(capacity) {}

  /// Says whether it was still open.
  bool push(Value value) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || values_.size() < capacity_; });
    if (is_closed_) return false;
    values_.push_back(std::move(value));
    changed_.notify_all();
    return true;
  }

  /// Nothing once it is closed and empty.
  std::optional<Value> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || !values_.empty(); });
    if (values_.empty()) return std::nullopt;
    Value value = std::move(values_.front());
    values_.pop_front();
    changed_.notify_all();
    return value;
  }

  /// Either side may.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Value> values_;
  bool is_closed_ = false;
};

}  // namespace overpaint
