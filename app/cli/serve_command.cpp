#include <QtGlobal>
#include <iostream>
#include <latch>

#include "backend/gpu.h"
#include "backend/target.h"
#include "cli/commands.h"
#include "jobs/dispatch.h"
#include "jobs/library_jobs.h"
#include "server/server.h"

namespace overpaint {

void serve_command(const Request& given, const Arguments& arguments, Console& console) {
  say_why_on_cpu(given, console);
  best_device();
  Request defaults = given;
  if (!defaults.model) defaults.model = describe_catalogue().default_;
  EngineState state;
  std::stop_source ending;
  std::atomic<bool> is_gpu_lost = false;
  const server::Engine engine{[&](const Message& job, Observer& observer) {
                                Message outcome = run_job(job, state, observer);
                                // After a fault in a kernel CUDA refuses everything, until a new
                                // process is started.
                                if (outcome.type == "failed" &&
                                    thread_of(job) == JobThread::Model && gpu() &&
                                    !gpu()->finish_work()) {
                                  is_gpu_lost = true;
                                  ending.request_stop();
                                }
                                return outcome;
                              },
                              [&] { state.unload_idle(); }};
  // A model that cannot be opened is reported now, and not to every client.
  state.peek_model(defaults, console);

  server::ServerSettings settings = arguments.server;
  settings.token = qgetenv(server::kTokenVariable).toStdString();
  const auto stopping_cleanly = console.hold_off_exit();
  {
    const server::Server server(settings, engine, defaults);
    std::cout << "Serving on " << server.url() << '\n' << std::flush;
    std::latch ended(1);
    const std::stop_callback at_signal(console.stop(), [&] { ending.request_stop(); });
    const std::stop_callback at_end(ending.get_token(), [&] { ended.count_down(); });
    ended.wait();
  }
  if (is_gpu_lost) throw Error("The GPU has failed, and only a new start can recover it.");
  // Once the lock was released, the signal's handler would end the process as a failure.
  std::_Exit(0);
}

}  // namespace overpaint
