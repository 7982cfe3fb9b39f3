#include "jobs/dispatch.h"

#include "base/errors.h"
#include "jobs/batch_weights.h"
#include "jobs/embed_job.h"
#include "jobs/graph_jobs.h"
#include "jobs/library_jobs.h"
#include "jobs/model_jobs.h"
#include "jobs/prompt_reading.h"
#include "jobs/tune_job.h"
#include "models/library/folders.h"
#include "models/library/library.h"
#include "settings/settings.h"
#include "training/trainer.h"

namespace overpaint {
namespace {

Message generate(const Message& job, Workshop& workshop, Observer& observer) {
  Stages stages;
  std::vector<Result> results = workshop.generate(read_request(job), observer, stages);
  Message done{"done", job.job, workshop.take_report()};
  done.body["settings"] = settings_to_json(results.front().request);
  done.body["stages"] = stages_to_json(stages);
  for (Result& result : results) done.attachments.push_back(make_blob(std::move(result.png)));
  for (Result& result : results) {
    if (!result.latents.empty()) done.attachments.push_back(make_blob(std::move(result.latents)));
  }
  return done;
}

Json library(const Config& body, Observer& observer) {
  if (body["add"].is_set()) add_library_folder(body["add"].text());
  if (body["remove"].is_set()) remove_library_folder(body["remove"].text());
  return scan_library(observer);
}

Json answer(const Message& job, const Config& body, Workshop& workshop, Observer& observer) {
  if (job.type == "catalogue") return describe_catalogue();
  if (job.type == "read_prompts") return read_prompts(read_request(job));
  if (job.type == "library") return library(body, observer);
  if (job.type == "pull" && body["update"].flag(false))
    return pull_update(body["name"].text(), observer);
  if (job.type == "pull") return pull(body["name"].text(), observer);
  if (job.type == "describe") return describe_model(workshop, read_request(job), observer);
  if (job.type == "weights")
    return {{"weights", BatchWeights(workshop, observer).hash(read_request(job))}};
  if (job.type == "embed") return embed(workshop, read_request<EmbedRequest>(job), observer);
  if (job.type == "tune") return tune(workshop, read_request<TuneRequest>(job), observer);
  if (job.type == "train") {
    workshop.runtime().residency.unload_unused(0, "Training needed the room");
    return train_adapter(read_request<TrainRequest>(job), observer);
  }
  if (job.type == "memory") {
    manage_memory(workshop, read_request(job), body["action"].text(), body["component"].text(""),
                  observer);
    return Json::object();
  }
  if (job.type == "compile_graphs") {
    const auto request = read_request<CompileRequest>(job);
    CompileOptions options = CompileOptions::of(request);
    if (body["tokens"].is_set()) options.tokens = body["tokens"].integer();
    options.with_vae = body["vae"].flag(options.with_vae);
    return {{"graphs", compile_graphs(workshop, request, options, observer)}};
  }
  if (job.type == "save_graphs") return {{"graphs", save_graphs(workshop, body["folder"].text())}};
  if (job.type == "load_graphs")
    return {{"graphs", load_graphs(workshop, read_request(job), observer)}};
  throw InputError("There is no kind of job named ", job.type, ".");
}

}  // namespace

bool is_library_job(const Message& job) {
  return job.type == "library" || job.type == "pull" || job.type == "thumbnail";
}

Message perform(const Message& job, Workshop& workshop, Observer& observer) try {
  throw_if_cancelled(observer.stop());
  if (job.type == "generate") return generate(job, workshop, observer);
  const Config body = Config::parse(json_text(job.body), "the request");
  if (job.type == "thumbnail")
    return {"done", job.job, Json::object(), {make_blob(thumbnail(body["source"].text()))}};
  return {"done", job.job, answer(job, body, workshop, observer)};
} catch (const Cancelled&) {
  return {"cancelled", job.job};
} catch (const std::exception& error) {
  const bool wrong_input = dynamic_cast<const InputError*>(&error) != nullptr;
  return {"failed", job.job, {{"error", explain(error)}, {"wrong_input", wrong_input}}};
}

}  // namespace overpaint
