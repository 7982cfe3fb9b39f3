#pragma once

#include <QCoreApplication>
#include <QFutureWatcher>
#include <QtConcurrentRun>
#include <optional>

#include "base/errors.h"
#include "state/text.h"

namespace overpaint {

/// Not Qt's own pool: the window waits for that one whenever it converts or draws a large image.
inline QThreadPool* background_pool() {
  static auto* const pool = new QThreadPool(QCoreApplication::instance());
  return pool;
}

/// For work that must end in the order in which it was begun.
inline QThreadPool* orderly_pool() {
  static auto* const pool = new QThreadPool(QCoreApplication::instance());
  pool->setMaxThreadCount(1);
  return pool;
}

/// Runs `work` on another thread, and then on this one `done(result)` or `failed(cause)`, unless
/// `receiver` is gone by then.
template <class Work, class Done, class Failed>
void in_background(QObject* receiver, Work work, const Done& done, const Failed& failed,
                   QThreadPool* pool = background_pool()) {
  struct Outcome {
    std::optional<std::invoke_result_t<Work>> result;
    std::string cause;
  };
  auto* watcher = new QFutureWatcher<Outcome>(receiver);
  QObject::connect(watcher, &QFutureWatcherBase::finished, receiver, [=] {
    const Outcome outcome = watcher->result();
    watcher->deleteLater();
    outcome.result ? done(*outcome.result) : failed(text_of(outcome.cause));
  });
  watcher->setFuture(QtConcurrent::run(pool, [work = std::move(work)]() -> Outcome {
    try {
      return {work(), {}};
    } catch (const std::exception& error) {
      return {std::nullopt, explain(error)};
    }
  }));
}

}  // namespace overpaint
