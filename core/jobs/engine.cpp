#include "jobs/engine.h"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "backend/target.h"
#include "base/errors.h"
#include "base/system.h"
#include "jobs/workshop.h"
#include "protocol/message.h"
#include "settings/settings.h"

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
  JobObserver(Outbox& outbox, int64_t job, std::stop_token stop)
      : Observer(std::move(stop)), outbox_(outbox), job_(job) {}

  void progress(const Progress& progress) override {
    outbox_.send(progress_message(job_, progress));
  }
  void notice(const std::string& text) override {
    outbox_.send({"notice", job_, {{"text", text}}});
  }
  bool wants_previews() const override { return true; }
  void preview(const Picture& picture) override {
    outbox_.send({"preview", job_, Json::object(), {encode_png(picture)}});
  }

 private:
  Outbox& outbox_;
  int64_t job_;
};

Message perform(const Message& job, Workshop& workshop, Observer& observer) try {
  throw_if_cancelled(observer.stop());
  if (job.type == "catalogue") return {"done", job.job, describe_catalogue()};
  if (job.type == "describe") {
    const std::optional<std::string> model = read_request(job).model;
    if (!model) throw InputError("The request names no model to describe.");
    return {"done", job.job, workshop.describe(*model, observer)};
  }
  if (job.type != "generate") throw InputError("There is no kind of job named ", job.type, ".");
  Stages stages;
  Result result = workshop.generate(read_request(job), observer, stages);
  return {"done",
          job.job,
          {{"settings", settings_to_json(result.request)}, {"stages", stages_to_json(stages)}},
          {std::move(result.png)}};
} catch (const Cancelled&) {
  return {"cancelled", job.job};
} catch (const std::exception& error) {
  const bool wrong_input = dynamic_cast<const InputError*>(&error) != nullptr;
  return {"failed", job.job, {{"error", explain(error)}, {"wrong_input", wrong_input}}};
}

/// The jobs that have not ended, of which the first is running.
class JobQueue {
 public:
  explicit JobQueue(Outbox& outbox)
      : outbox_(outbox), worker_([this](const std::stop_token& closing) { work(closing); }) {}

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

  void work(const std::stop_token& closing) {
    Workshop workshop;
    std::unique_lock lock(mutex_);
    while (added_.wait(lock, closing, [&] { return !jobs_.empty(); })) {
      Job& job = jobs_.front();
      lock.unlock();
      {
        const std::stop_callback cancel_at_close(closing, [&] { job.stop.request_stop(); });
        JobObserver observer(outbox_, job.message.job, job.stop.get_token());
        outbox_.send(perform(job.message, workshop, observer));
      }
      lock.lock();
      jobs_.pop_front();
    }
  }

  Outbox& outbox_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Job> jobs_;
  std::jthread worker_;
};

}  // namespace

void serve_engine() {
  Outbox outbox;
  outbox.send({"hello", 0, {{"protocol", kProtocolVersion}, {"version", OVERPAINT_VERSION}}});
  cuda_obstacle();
  JobQueue jobs(outbox);
  MessageReader reader;
  Stopwatch since_heartbeat;
  while (const auto bytes = PrivateStreams::read(kHeartbeat)) {
    reader.feed(*bytes);
    while (auto message = reader.next()) {
      if (message->type == "cancel") {
        jobs.cancel(message->job);
      } else if (message->type == "status") {
        outbox.send({"status", 0, {{"jobs", jobs.ids()}, {"host_memory", resident_bytes()}}});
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
