#include "jobs/engine.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "backend/gpu.h"
#include "backend/target.h"
#include "base/system.h"
#include "jobs/dispatch.h"
#include "jobs/model_jobs.h"
#include "protocol/reply_json.h"

namespace overpaint {
namespace {

constexpr std::chrono::milliseconds kHeartbeat{1000};

class Outbox {
 public:
  void send(const Message& message) {
    const std::string bytes = frame(message);
    const std::scoped_lock lock(mutex_);
    streams_.write(bytes);
  }

 private:
  std::mutex mutex_;
  PrivateStreams streams_;
};

class JobObserver : public Observer {
 public:
  JobObserver(Outbox& outbox, const Message& job, std::stop_token stop)
      : Observer(std::move(stop)),
        outbox_(outbox),
        job_(job.job),
        wants_previews_(!job.body.contains("previews") || job.body["previews"] != false) {}

  void progress(const Progress& progress) override { outbox_.send({"progress", job_, progress}); }
  void notice(const std::string& text) override {
    outbox_.send({"notice", job_, reply::Notice{text}});
  }
  bool wants_previews() const override { return wants_previews_; }
  /// Encoding takes as long as a GPU's step, so another thread does it while the next step runs.
  void preview(const Picture& picture) override {
    if (last_preview_.valid()) last_preview_.get();
    last_preview_ = std::async(std::launch::async, [this, picture] {
      outbox_.send({"preview", job_, Json::object(), {make_blob(encode_png(picture))}});
    });
  }

 private:
  Outbox& outbox_;
  int64_t job_;
  bool wants_previews_;
  /// The future's destructor waits, so no preview is sent after the job's end.
  std::future<void> last_preview_;
};

/// Runs jobs in order on a thread of its own. A job stays at the front until it ends.
class JobQueue {
 public:
  /// `after_job` is called before a job's last message is sent, and each second while idle.
  JobQueue(Outbox& outbox, EngineState& engine, std::function<void()> after_job)
      : outbox_(outbox),
        engine_(engine),
        after_job_(std::move(after_job)),
        worker_([this](const std::stop_token& closing) { work(closing); }) {}

  void add(Message message) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back({std::move(message), {}});
    added_.notify_one();
  }

  void cancel(int64_t id) {
    const std::scoped_lock lock(mutex_);
    for (Job& job : jobs_) {
      if (job.message.job == id) job.stop.request_stop();
    }
  }

  std::vector<int64_t> ids() {
    const std::scoped_lock lock(mutex_);
    std::vector<int64_t> result(jobs_.size());
    std::ranges::transform(jobs_, result.begin(), [](const Job& job) { return job.message.job; });
    return result;
  }

 private:
  struct Job {
    Message message;
    std::stop_source stop;
  };

  Job* wait_for_job(const std::stop_token& closing) {
    std::unique_lock lock(mutex_);
    const bool found = added_.wait_for(lock, closing, kHeartbeat, [&] { return !jobs_.empty(); });
    return found ? &jobs_.front() : nullptr;
  }

  void work(const std::stop_token& closing) {
    for (Job* job = nullptr; (job = wait_for_job(closing)) || !closing.stop_requested();) {
      const std::optional<Message> outcome = job ? std::optional(run(*job, closing)) : std::nullopt;
      if (outcome) exit_if_gpu_is_lost(job->message, *outcome);
      after_job_();
      if (!outcome) continue;
      outbox_.send(*outcome);
      const std::scoped_lock lock(mutex_);
      jobs_.pop_front();
    }
  }

  /// After a fault in a kernel CUDA refuses everything, until the studio starts a new engine.
  void exit_if_gpu_is_lost(const Message& job, const Message& outcome) {
    if (outcome.type != "failed" || thread_of(job) != JobThread::Model || !gpu() ||
        gpu()->finish_work())
      return;
    outbox_.send(outcome);
    std::_Exit(1);
  }

  Message run(Job& job, const std::stop_token& closing) {
    const std::stop_callback cancel_at_close(closing, [&] { job.stop.request_stop(); });
    JobObserver observer(outbox_, job.message, job.stop.get_token());
    return run_job(job.message, engine_, observer);
  }

  Outbox& outbox_;
  EngineState& engine_;
  std::function<void()> after_job_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Job> jobs_;
  std::jthread worker_;
};

}  // namespace

void serve_engine(const Request& defaults) {
  Outbox outbox;
  outbox.send({"hello", 0, reply::Hello{kProtocolVersion, OVERPAINT_VERSION}});
  best_device();
  EngineState engine(defaults);
  JobQueue jobs(outbox, engine, [&] { engine.unload_idle(); });
  JobQueue library_jobs(outbox, engine, [] {});
  MessageReader reader;
  Stopwatch since_heartbeat;
  while (const auto bytes = PrivateStreams::read(kHeartbeat)) {
    reader.feed(*bytes);
    while (auto message = reader.next()) {
      if (message->type == "cancel") {
        jobs.cancel(message->job);
        library_jobs.cancel(message->job);
      } else if (thread_of(*message) == JobThread::Main) {
        Observer silent;
        outbox.send(run_job(*message, engine, silent));
      } else if (message->type == "status") {
        reply::Status status = memory_status(engine);
        status.jobs = jobs.ids();
        outbox.send({"status", 0, status});
      } else if (thread_of(*message) == JobThread::Library) {
        library_jobs.add(std::move(*message));
      } else {
        jobs.add(std::move(*message));
      }
    }
    if (std::chrono::duration<double>(since_heartbeat.seconds()) >= kHeartbeat) {
      outbox.send({"heartbeat"});
      since_heartbeat = {};
    }
  }
}

}  // namespace overpaint
