#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace overpaint {

/// A bounded queue between threads. `push` blocks while it is full, and `pop` while it is empty.
template <class Value>
class Channel {
 public:
  explicit Channel(size_t capacity) : capacity_(capacity) {}

  /// Returns false, and drops the value, if the channel is closed.
  bool push(Value value) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || values_.size() < capacity_; });
    if (is_closed_) return false;
    values_.push_back(std::move(value));
    changed_.notify_all();
    return true;
  }

  /// Returns nullopt once the channel is closed and empty.
  std::optional<Value> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || !values_.empty(); });
    if (values_.empty()) return std::nullopt;
    Value value = std::move(values_.front());
    values_.pop_front();
    changed_.notify_all();
    return value;
  }

  /// Wakes every waiting thread. Either the producer or the consumer may close the channel.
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
