#include "jobs/dispatch.h"

#include "base/errors.h"
#include "jobs/batch_weights.h"
#include "jobs/embed_job.h"
#include "jobs/graph_jobs.h"
#include "jobs/library_jobs.h"
#include "jobs/model_jobs.h"
#include "jobs/preprocess_job.h"
#include "jobs/prompt_reading.h"
#include "jobs/quantize_job.h"
#include "jobs/select_job.h"
#include "jobs/tune_job.h"
#include "models/library/folders.h"
#include "models/library/library.h"
#include "models/missing_files.h"
#include "protocol/job_kinds.h"
#include "runtime/managed_network.h"
#include "training/trainer.h"

namespace overpaint {
namespace {

struct JobCall {
  const Message& message;
  EngineState& engine;
  Observer& observer;

  template <RequestType T = Request>
  T request() const {
    return read_request<T>(message);
  }
  Config field(const std::string& key) const {
    return Config::parse(json_text(message.body), "the request")[key];
  }
};

struct Handler {
  /// `run` must return the kind's own type of reply.
  template <class Body, class Reply>
  Handler(JobKind<Body, Reply> kind, JobThread on,
          std::type_identity_t<Reply (*)(const JobCall&)> run)
      : name(kind.name),
        thread(on),
        answer([run](const JobCall& job) { return done_message(job.message.job, run(job)); }) {}

  std::string_view name;
  JobThread thread;
  std::function<Message(const JobCall&)> answer;
};

reply::Generation run_generate(const JobCall& job) {
  Stages stages;
  std::vector<EncodedPicture> pictures = job.engine.generate(job.request(), job.observer, stages);
  reply::Generation done = job.engine.take_report();
  done.settings = pictures.front().request;
  done.stages = stages;
  for (const EncodedPicture& each : pictures) done.attachments.push_back(make_blob(each.png.get()));
  for (EncodedPicture& each : pictures) {
    if (!each.latents.empty()) done.attachments.push_back(make_blob(std::move(each.latents)));
  }
  return done;
}

reply::Training run_train(const JobCall& job) {
  job.engine.runtime().residency.unload_unused(0, "Training needed the room");
  return train_adapter(job.request<TrainRequest>(), job.observer);
}

reply::Graphs run_compile_graphs(const JobCall& job) {
  const auto request = job.request<CompileRequest>();
  CompileOptions options = CompileOptions::of(request);
  if (job.field("tokens").is_set()) options.tokens = job.field("tokens").integer();
  options.with_vae = job.field("vae").flag(options.with_vae);
  return compile_graphs(job.engine, request, options, job.observer);
}

reply::Empty run_memory(const JobCall& job) {
  manage_memory(job.engine, job.request(), job.field("action").text(),
                job.field("component").text(""), job.observer);
  return {};
}

reply::Library run_library(const JobCall& job) {
  if (job.field("add").is_set()) add_library_folder(job.field("add").text());
  if (job.field("remove").is_set()) remove_library_folder(job.field("remove").text());
  const Config seconds = job.field("seconds");
  return scan_library(job.observer,
                      seconds.is_set() ? std::optional(seconds.number()) : std::nullopt);
}

reply::Pull run_pull(const JobCall& job) {
  const std::string name = job.field("name").text();
  if (job.field("update").flag(false)) return pull_update(name, job.observer);
  return pull(name, job.observer);
}

const Handler* find_handler(const Message& message) {
  using namespace jobs;
  static const std::vector<Handler> handlers{
      {kGenerate, JobThread::Model, run_generate},
      {kDescribe, JobThread::Model,
       [](const JobCall& job) { return describe_model(job.engine, job.request(), job.observer); }},
      {kFirstStep, JobThread::Model,
       [](const JobCall& job) {
         const Size picture{job.field("width").integer(), job.field("height").integer()};
         return describe_first_step(job.engine, job.request(), picture, job.observer);
       }},
      {kWeights, JobThread::Model,
       [](const JobCall& job) {
         return reply::Weights{BatchWeights(job.engine, job.observer).hash(job.request())};
       }},
      {kEmbed, JobThread::Model,
       [](const JobCall& job) {
         return embed(job.engine, job.request<EmbedRequest>(), job.observer);
       }},
      {kTrain, JobThread::Model, run_train},
      {kTune, JobThread::Model,
       [](const JobCall& job) {
         return tune(job.engine, job.request<TuneRequest>(), job.observer);
       }},
      {kQuantize, JobThread::Model,
       [](const JobCall& job) { return quantize(job.request<QuantizeRequest>(), job.observer); }},
      {kPreprocess, JobThread::Model,
       [](const JobCall& job) {
         return make_hint(job.engine, job.request<PreprocessRequest>(), job.observer);
       }},
      {kSelect, JobThread::Model,
       [](const JobCall& job) {
         return select_object(job.engine, job.request<SelectRequest>(), job.observer);
       }},
      {kCompileGraphs, JobThread::Model, run_compile_graphs},
      {kSaveGraphs, JobThread::Model,
       [](const JobCall& job) { return save_graphs(job.engine, job.field("folder").text()); }},
      {kLoadGraphs, JobThread::Model,
       [](const JobCall& job) { return load_graphs(job.engine, job.request(), job.observer); }},
      {kMemory, JobThread::Model, run_memory},
      {kCatalogue, JobThread::Model, [](const JobCall&) { return describe_catalogue(); }},
      {kLibrary, JobThread::Library, run_library},
      {kPull, JobThread::Library, run_pull},
      {kThumbnail, JobThread::Library,
       [](const JobCall& job) {
         return reply::Thumbnail{{make_blob(thumbnail(job.field("source").text()))}};
       }},
      {kReadPrompts, JobThread::Main,
       [](const JobCall& job) { return read_prompts(job.request()); }},
      {kReadPromptsAsText, JobThread::Main,
       [](const JobCall& job) { return read_prompts_as_text(job.request()); }}};
  const auto found = std::ranges::find(handlers, message.type, &Handler::name);
  return found == handlers.end() ? nullptr : &*found;
}

}  // namespace

JobThread thread_of(const Message& job) {
  const Handler* handler = find_handler(job);
  return handler ? handler->thread : JobThread::Model;
}

Message run_job(const Message& job, EngineState& engine, Observer& observer) try {
  throw_if_cancelled(observer.stop());
  const Handler* handler = find_handler(job);
  if (!handler) throw InputError("There is no kind of job named ", job.type, ".");
  return handler->answer({job, engine, observer});
} catch (const Cancelled&) {
  return {"cancelled", job.job};
} catch (const MissingFiles& error) {
  return {"failed", job.job, reply::Failed{error.what(), true, error.downloads}};
} catch (const std::exception& error) {
  const bool wrong_input = dynamic_cast<const InputError*>(&error) != nullptr;
  return {"failed", job.job, reply::Failed{explain(error), wrong_input}};
}

}  // namespace overpaint
