#include "state/api_service.h"

#include <condition_variable>

#include "server/server.h"
#include "state/session.h"
#include "state/text.h"

namespace overpaint {

/// A job that one of the server's threads waits for.
struct ApiService::Forwarded {
  Message job;
  std::mutex mutex = {};
  std::condition_variable_any ended = {};
  /// Null once that thread has stopped waiting.
  Observer* observer = nullptr;
  std::optional<Message> outcome = {};
  /// Only the window's thread uses this.
  QPointer<Job> submitted = {};

  void tell(const std::function<void(Observer&)>& news) {
    const std::scoped_lock lock(mutex);
    if (observer) news(*observer);
  }

  void end(Message message) {
    const std::scoped_lock lock(mutex);
    outcome = std::move(message);
    ended.notify_all();
  }
};

ApiService::ApiService(Session& session) : session_(session) {
  const auto share_model = [this] {
    if (server_) server_->set_defaults(session_.settings());
  };
  connect(&session, &Session::described, this, share_model);
  connect(&session, &Session::engine_settings_changed, this, share_model);
}

ApiService::~ApiService() { stop(); }

void ApiService::stop() {
  stopping_.request_stop();
  server_.reset();
  stopping_ = {};
}

void ApiService::follow_preferences() {
  stop();
  if (!session_.preferences.serves_api()) return;
  const server::ServerSettings settings{.port = session_.preferences.api_port(),
                                        .token = qgetenv(server::kTokenVariable).toStdString()};
  server_ = std::make_unique<server::Server>(
      settings, server::Engine{std::bind_front(&ApiService::forward, this)}, session_.settings());
}

QString ApiService::url() const { return server_ ? text_of(server_->url()) : ""; }

Message ApiService::forward(const Message& job, Observer& observer) {
  if (observer.stop().stop_requested()) return {"cancelled"};
  const auto forwarded = std::make_shared<Forwarded>();
  forwarded->job = job;
  forwarded->observer = &observer;
  QMetaObject::invokeMethod(this, [this, forwarded] { submit(forwarded); }, Qt::QueuedConnection);
  const auto cancel = [this, forwarded] {
    QMetaObject::invokeMethod(
        this,
        [forwarded] {
          if (forwarded->submitted) forwarded->submitted->cancel();
        },
        Qt::QueuedConnection);
  };
  const std::stop_callback at_cancel(observer.stop(), cancel);
  std::unique_lock lock(forwarded->mutex);
  if (!forwarded->ended.wait(lock, stopping_.get_token(),
                             [&] { return forwarded->outcome.has_value(); }))
    cancel();
  forwarded->observer = nullptr;
  return forwarded->outcome.value_or(Message{"cancelled"});
}

void ApiService::submit(const std::shared_ptr<Forwarded>& forwarded) {
  Job* job = forwarded->submitted = session_.engine.submit_message(forwarded->job, Previews::On);
  const bool makes_pictures = forwarded->job.type == jobs::kGenerate.name;
  if (makes_pictures) show_in_queue(*job, read_request(forwarded->job));
  job->handle_reply = [=, self = QPointer(this)](const Message& done) {
    if (self && makes_pictures) self->save_results(read_request(forwarded->job), done);
    forwarded->end(done);
  };
  connect(job, &Job::failed, this, [=](const QString& cause) {
    forwarded->end({"failed", 0, reply::Failed{cause.toStdString(), job->had_wrong_input}});
  });
  connect(job, &Job::cancelled, this, [=] { forwarded->end({"cancelled"}); });
  connect(job, &Job::progress, this, [=](const Progress& progress) {
    forwarded->tell([&](Observer& observer) { observer.progress(progress); });
  });
  connect(job, &Job::notice, this, [=](const QString& text) {
    forwarded->tell([&](Observer& observer) { observer.notice(text.toStdString()); });
  });
  connect(job, &Job::preview, this, [=](const QImage& image) {
    forwarded->tell([&](Observer& observer) { observer.preview(from_qimage(image)); });
  });
}

void ApiService::show_in_queue(Job& job, const Request& request) {
  Queue& queue = session_.queue;
  const QString prompt = text_of(request.prompt.value_or("")).simplified().left(60);
  const qint64 id = queue.add(QueuedJob::kApiKind, prompt.isEmpty() ? tr("A picture") : prompt,
                              "{}", request.batch.value_or(1));
  queue.update(id, [](QueuedJob& own) { own.is_running = true; });
  const auto end_as = [&queue, id](JobState state, const QString& message) {
    queue.update(id, [&](QueuedJob& own) {
      std::tie(own.state, own.message, own.is_running) = std::tuple(state, message, false);
      if (state == JobState::Done) own.done = own.total;
    });
  };
  connect(&job, &Job::done, &queue, [=] { end_as(JobState::Done, ""); });
  connect(&job, &Job::failed, &queue,
          [=](const QString& cause) { end_as(JobState::Failed, cause); });
  connect(&job, &Job::cancelled, &queue, [=] { end_as(JobState::Cancelled, ""); });
  connect(&queue, &Queue::changed, &job, [&queue, &job, id](qint64 changed) {
    const QueuedJob* own = queue.find(id);
    if (changed == id && own && own->is_running && own->state == JobState::Cancelled) job.cancel();
  });
}

void ApiService::save_results(const Request& asked, const Message& done) {
  const auto generated = read_reply<reply::Generation>(done);
  Request resolved = generated.settings;
  copy_pictures(resolved, asked);
  for (size_t index = 0; const Blob& png : generated.attachments)
    session_.gallery.save_result({png, nth_picture(resolved, index++), automatic_settings(asked)},
                                 [](qint64) {});
}

}  // namespace overpaint
