#include "jobs/embed_job.h"

#include "base/errors.h"
#include "embed/assembly.h"
#include "embed/shard_index.h"
#include "pipelines/pipeline.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

void report_counts(const Survey& survey, const EmbeddingPlan& plan, Observer& observer) {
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

void report_text_left_out(const Survey& survey, const EmbeddingPlan& plan, Observer& observer) {
  if (survey.too_long > 0) {
    observer.notice(str("Text after token ", plan.max_tokens(), " is left out of ",
                        counted(survey.too_long, "caption"), ", such as that of ",
                        fs::path(survey.first_too_long), "."));
  }
  if (survey.multi_line > 0) {
    observer.notice(str("Text after the first line is left out of ",
                        counted(survey.multi_line, "caption"), ", such as ",
                        fs::path(survey.first_multi_line), "."));
  }
}

void report_earlier_work(const Survey& survey, Observer& observer) {
  const EarlierWork& earlier = survey.earlier;
  if (!survey.conflict.empty()) return observer.notice(survey.conflict);
  if (survey.is_within_larger_cache && survey.pending_captions == 0)
    return observer.notice("The output has these captions and more, and stays as it is.");
  if (earlier.files_of_other_recipe > 0) {
    observer.notice(str("The job replaces ", counted(earlier.files_of_other_recipe, "file"),
                        " that another model, other settings or an earlier release made."));
  }
  if (earlier.dropped > 0) {
    observer.notice(str("The job takes ", counted(earlier.dropped, "row"),
                        " out of the shards, since the input no longer has them there."));
  }
  if (!earlier.later_shards.empty()) {
    observer.notice(str("An earlier job left ", counted(earlier.later_shards.size(), "shard"),
                        " that the index will not list, from ", earlier.later_shards.front(),
                        " on."));
  }
}

/// The lock is named after the first output file, so the workers of one job have different locks.
std::unique_ptr<JobLock> lock_output(const Survey& survey) {
  const fs::path& first = survey.first_writable;
  const std::string name = sha256_text(first.filename().string()).substr(0, 8);
  auto lock = JobLock::try_lock(first.parent_path() / str(".embed-", name, ".lock"));
  if (!lock) {
    throw InputError("Another job is writing ", first,
                     " and the files after it: let it finish, or choose another output folder.");
  }
  return lock;
}

}  // namespace

reply::Embedding embed(EngineState& engine, EmbedRequest request, Observer& observer) {
  Stages stages;
  std::optional<StageMeter> stage(std::in_place, stages, "survey");
  auto opened = convert_request<Request>(request);
  opened.prompt_syntax = "plain";
  const Pipeline pipeline = engine.open_pipeline(opened, observer);
  fill_unset(request, opened);
  const Model& model = pipeline.base.model();
  if (model.clip_encoders.empty() && !model.language_encoder)
    throw InputError("This ", model.family, " model has no text encoder to embed captions with.");
  if (!std::ranges::all_of(model.clip_encoders,
                           [](const ClipEncoder& each) { return each.added_tokens.empty(); })) {
    observer.notice("In captions, the tokens that this model adds to CLIP's are read as words.");
  }
  const EmbeddingPlan plan(request, model);
  const bool is_check = request.check == true;
  const bool has_index = plan.format == CacheFormat::Safetensors;
  if (has_index && (!is_check || request.parts)) refuse_foreign_index(plan);
  if (plan.format == CacheFormat::Kohya && plan.tokenizers.size() != 2) {
    observer.notice(str("kohya's trainer reads this cache only for SDXL, and will not use it for ",
                        model.family, "."));
  }
  Problems problems(observer);
  const Survey survey(plan, problems, observer);
  if (!is_check && !survey.conflict.empty()) throw InputError("", survey.conflict);
  if (survey.pending_captions == 0 && !survey.write_failure.empty())
    throw InputError("Nothing is encoded. ", survey.write_failure);
  report_counts(survey, plan, observer);
  report_text_left_out(survey, plan, observer);
  report_earlier_work(survey, observer);
  stage.reset();

  reply::Embedding report = survey.report();
  std::unique_ptr<JobLock> lock;
  if (is_check) {
    report.preview = survey.preview;
    report.flagged = survey.flagged;
    if (!survey.conflict.empty()) report.conflict = survey.conflict;
  } else {
    stage.emplace(stages, "embed");
    report.work = reply::Embedding::Work();
    if (survey.pending_captions > 0) {
      lock = lock_output(survey);
      report.work =
          assemble_files(plan, survey, pipeline.base, *lock, problems, {observer, stages});
    }
    stage.reset();
  }
  // A check writes nothing, unless it is the one that ends a job of several parts.
  const bool is_complete = !is_check || (request.parts && survey.pending_captions == 0);
  // Neither a job with a limit nor an input without captions may shorten a finished cache's index.
  const bool keeps_index =
      survey.found == 0 || (survey.is_within_larger_cache && survey.pending_captions == 0);
  if (has_index && plan.shard.is_whole() && is_complete && !keeps_index)
    report.index = write_shard_index(plan, survey).string();
  report.problem_count = problems.count;
  report.problems = problems.first;
  report.stages = stages;
  return report;
}

}  // namespace overpaint
