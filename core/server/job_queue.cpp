#include "server/job_queue.h"

namespace overpaint::server {
namespace {

ApiError closing_error() { return {503, "The server is shutting down."}; }

}  // namespace

double JobStatus::share() const {
  if (batches == 0) return 0;
  return std::clamp((finished + (steps.total > 0 ? steps.share() : 0)) / batches, 0.01, 0.99);
}

void RunningJob::start_batch(int index, int count) {
  const std::scoped_lock lock(queue_.mutex_);
  queue_.status_.finished = index;
  queue_.status_.batches = count;
  queue_.status_.steps = {};
}

void RunningJob::progress(const Progress& progress) {
  const std::scoped_lock lock(queue_.mutex_);
  queue_.status_.text = progress.text();
  if (progress.stage == "denoise" || progress.stage == "upscale") queue_.status_.steps = progress;
}

void RunningJob::notice(const std::string& text) {
  if (std::ranges::count(notices_, text) == 0) notices_.push_back(text);
}

void RunningJob::preview(const Picture& picture) {
  auto copy = std::make_shared<const Picture>(picture);
  const std::scoped_lock lock(queue_.mutex_);
  queue_.status_.preview = std::move(copy);
}

JobQueue::JobQueue(const Engine& engine, size_t capacity)
    : engine_(engine),
      capacity_(capacity),
      worker_([this](const std::stop_token& closing) { work(closing); }) {}

void JobQueue::run(const HttpCall& call, const std::function<void(RunningJob&)>& work) {
  const auto job = std::make_shared<Job>(Job{work});
  std::future<void> outcome = job->outcome.get_future();
  {
    const std::scoped_lock lock(mutex_);
    check_room();
    waiting_.push_back(job);
    added_.notify_one();
  }
  while (outcome.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
    if (!call.has_client_left()) continue;
    job->stop.request_stop();
    if (withdraw(job)) throw Cancelled();
  }
  if (const std::scoped_lock lock(mutex_); is_closed_ && job->stop.stop_requested())
    throw closing_error();
  outcome.get();
}

void JobQueue::require_room() {
  const std::scoped_lock lock(mutex_);
  check_room();
}

void JobQueue::check_room() const {
  if (is_closed_) throw closing_error();
  if (waiting_.size() + (running_ ? 1 : 0) > capacity_)
    throw ApiError(429, str("The queue is full, with ", counted(capacity_, "job"),
                            " waiting: try again later."));
}

bool JobQueue::withdraw(const std::shared_ptr<Job>& job) {
  const std::scoped_lock lock(mutex_);
  return std::erase(waiting_, job) > 0;
}

void JobQueue::interrupt() {
  const std::scoped_lock lock(mutex_);
  if (!running_) return;
  status_.is_interrupted = true;
  running_->stop.request_stop();
}

void JobQueue::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  if (running_) running_->stop.request_stop();
  for (const std::shared_ptr<Job>& job : waiting_) job->stop.request_stop();
}

JobStatus JobQueue::status() {
  const std::scoped_lock lock(mutex_);
  return running_ ? status_ : JobStatus{.batches = waiting_.empty() ? 0 : 1};
}

void JobQueue::work(const std::stop_token& closing) {
  while (!closing.stop_requested()) {
    std::unique_lock lock(mutex_);
    const bool has_job =
        added_.wait_for(lock, closing, std::chrono::seconds(1), [&] { return !waiting_.empty(); });
    if (!has_job) {
      lock.unlock();
      engine_.idle();
      continue;
    }
    const std::shared_ptr<Job> job = running_ = waiting_.front();
    waiting_.pop_front();
    status_ = {.batches = 1};
    lock.unlock();
    RunningJob observer(*this, job->stop.get_token());
    std::exception_ptr failure;
    try {
      job->work(observer);
    } catch (...) {
      failure = std::current_exception();
    }
    // The client is answered last, so that it finds the server idle.
    lock.lock();
    running_.reset();
    status_ = {};
    failure ? job->outcome.set_exception(failure) : job->outcome.set_value();
  }
}

}  // namespace overpaint::server
