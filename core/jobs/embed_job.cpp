#include "jobs/embed_job.h"

#include "base/strings.h"
#include "embed/assembly.h"
#include "pipelines/ensemble.h"

namespace overpaint {
namespace {

void tell_of(const Survey& survey, const EmbeddingPlan& plan, Observer& observer) {
  observer.notice(str(counted(survey.found, "caption"), " found, ", survey.missing, " missing, ",
                      survey.empty, " empty, ", survey.too_long, " too long and ", survey.duplicate,
                      " repeated. ", survey.pending_captions, " to do, which will take ",
                      bytes_text(survey.bytes_needed), "."));
  if (const int64_t foreign = survey.files.at(static_cast<size_t>(Condition::Foreign));
      foreign > 0 && plan.request.overwrite != true) {
    observer.notice(str("Another tool wrote ", counted(foreign, "file"),
                        " of the same names, which only overwrite replaces."));
  }
  if (survey.bytes_free && survey.bytes_needed > *survey.bytes_free) {
    observer.notice(str("Only ", bytes_text(*survey.bytes_free),
                        " is free, so the job will stop when the disk is full."));
  }
}

}  // namespace

Json embed(Workshop& workshop, Request request, Observer& observer) {
  Stages stages;
  std::optional<StageMeter> stage(std::in_place, stages, "survey");
  request.prompt_syntax = "plain";
  request.refiner.reset();
  const Ensemble ensemble = workshop.take_up(request, observer);
  const EmbeddingPlan plan(request, ensemble.base.model());
  Problems problems(observer);
  const Survey survey(plan, ensemble.base.model().tokenizers.back(), problems, observer);
  tell_of(survey, plan, observer);
  stage.reset();

  Json report = survey.to_json();
  if (request.check == true) {
    report["preview"] = survey.preview;
  } else {
    stage.emplace(stages, "embed");
    report.update(assemble_files(plan, survey, ensemble.base, problems, {observer, stages}));
    stage.reset();
  }
  // A check writes nothing, unless it is the one that ends a job of several parts.
  const bool is_complete = request.check != true || (request.parts && survey.pending_captions == 0);
  if (plan.format == CacheFormat::Safetensors && plan.shard.is_whole() && is_complete)
    report["index"] = write_shard_index(plan).string();
  report["problem_count"] = problems.count;
  report["problems"] = problems.first;
  report["stages"] = stages_to_json(stages);
  return report;
}

}  // namespace overpaint
