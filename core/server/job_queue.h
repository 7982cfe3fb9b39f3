#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "base/numbers.h"
#include "server/engine.h"

namespace overpaint::server {

/// What the running job has reported so far.
struct JobStatus {
  /// How many batches it makes, and how many of them are finished. Both are 0 without a job.
  int batches = 0;
  int finished = 0;
  Progress steps = {};
  std::string text = {};
  std::shared_ptr<const Picture> preview = {};
  Stopwatch since_start = {};
  bool is_interrupted = false;

  /// From 0.01 to 0.99 during a job, since clients take 0 and 1 for none.
  double share() const;
};

class JobQueue;

/// A job's view of the queue, on the thread that runs it.
class RunningJob : public Observer {
 public:
  RunningJob(JobQueue& queue, std::stop_token stop) : Observer(std::move(stop)), queue_(queue) {}

  void start_batch(int index, int count);
  const Texts& notices() const { return notices_; }

  void progress(const Progress& progress) override;
  void notice(const std::string& text) override;
  bool wants_previews() const override { return true; }
  void preview(const Picture& picture) override;

 private:
  JobQueue& queue_;
  Texts notices_;
};

/// Runs the requests' jobs one at a time, in order, on a thread of its own.
class JobQueue {
 public:
  /// `capacity` is how many jobs may wait behind the running one.
  JobQueue(const Engine& engine, size_t capacity);

  /// Waits until `work` has run, and throws what it throws. The job is cancelled if the client
  /// leaves. Throws ApiError if the queue is full or closed.
  void run(const HttpCall& call, const std::function<void(RunningJob&)>& work);
  /// Throws what `run` would for a queue that takes no more.
  void require_room();

  /// Cancels the running job.
  void interrupt();
  /// Cancels all jobs, and refuses new ones.
  void close();
  JobStatus status();

 private:
  friend class RunningJob;

  struct Job {
    const std::function<void(RunningJob&)>& work;
    std::promise<void> outcome = {};
    std::stop_source stop = {};
  };

  void check_room() const;
  void work(const std::stop_token& closing);
  /// Returns true if the job had not begun, and now never will.
  bool withdraw(const std::shared_ptr<Job>& job);

  const Engine& engine_;
  size_t capacity_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<std::shared_ptr<Job>> waiting_;
  std::shared_ptr<Job> running_;
  JobStatus status_;
  bool is_closed_ = false;
  std::jthread worker_;
};

}  // namespace overpaint::server
