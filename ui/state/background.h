#pragma once

#include <QCoreApplication>
#include <QFutureWatcher>
#include <QtConcurrentRun>
#include <optional>

#include "base/errors.h"
#include "state/text.h"

namespace overpaint {

/// The pool for background work. Qt's global pool is avoided, because the window waits for that one
/// whenever it converts or draws a large image.
inline QThreadPool* background_pool() {
  static auto* const pool = new QThreadPool(QCoreApplication::instance());
  return pool;
}

/// A pool of one thread, for work that must finish in order.
inline QThreadPool* serial_pool() {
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
    if (outcome.result) return done(*outcome.result);
    failed(text_of(outcome.cause));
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
