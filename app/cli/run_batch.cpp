#include "cli/run_batch.h"

#include <iostream>
#include <set>

#include "base/atomic_file.h"
#include "base/errors.h"
#include "batch/outputs.h"
#include "batch/slurm.h"
#include "batch/summary.h"
#include "cli/workers.h"
#include "jobs/batch_weights.h"
#include "jobs/dry_run.h"

namespace overpaint {
namespace {

void print_dry_run(Json report, const Arguments& arguments, const Console& console) {
  report["notices"] = console.notices();
  const std::string text =
      str(counted(report["pictures"], "picture"), ", of which ", report["done"],
          " are done. The rest take about ", duration_text(report["seconds"]), " and ",
          bytes_text(report["bytes"]), ".");
  std::cout << (arguments.json ? json_text(report) : text) << '\n';
  if (!report["problems"].empty())
    throw InputError("", counted(report["problems"].size(), "picture"),
                     " cannot be made, as listed above.");
}

void submit_batch(const Batch& batch, const Arguments& arguments, Console& console) {
  const fs::path folder = make_slurm_folder(batch.folder());
  const std::string frozen = folder / kFrozenBatch;
  write_file(frozen, json_text(batch.freeze()));
  const Texts check{"run", frozen, "--check", str("--parts=", arguments.slurm_parts)};
  print_submission(
      submit_to_slurm(
          {folder, arguments.slurm_parts, {"run", frozen}, check, arguments.sbatch_options}),
      arguments, console);
}

/// Makes or checks one shard of a batch in this process.
class BatchRun {
 public:
  BatchRun(const Batch& batch, Shard shard, EngineState& engine, Console& console)
      : batch_(batch),
        shard_(shard),
        engine_(engine),
        console_(console),
        weights_(engine, console) {}

  /// Throws before anything is painted if outputs of the batch were made with other weights.
  void check_earlier_weights() {
    for (int64_t turn = 0; turn < batch_.size(); ++turn) {
      const BatchItem unread = batch_.unread_item(batch_.index_in_turn(turn));
      if (unread.request.overwrite == true || !is_saved(unread)) continue;
      const BatchItem item = item_with_weights(unread.index);
      try {
        check_weights_are_the_same(item);
      } catch (const InputError& error) {
        failures_[item.index] = error.what();
      }
    }
    if (failures_.empty()) return;
    throw Error("", failures_.begin()->second,
                " Nothing was painted, so that the two are not mixed.");
  }

  /// Goes on after a picture fails, but throws at a fault that would fail all the rest.
  void make_pictures() {
    bool has_old_pictures = false;
    bool has_painted = false;
    for (int64_t turn = shard_.index; turn < batch_.size(); turn += shard_.count) {
      BatchItem item = item_with_weights(batch_.index_in_turn(turn));
      if (const auto finished = finished_record(item)) {
        has_old_pictures = has_old_pictures || !finished->old_key.empty();
        continue;
      }
      has_painted = true;
      check_folder_writable(batch_.folder());
      console_.set_heading(str("Picture ", turn + 1, " of ", batch_.size(), ": "));
      std::optional<EncodedPicture> result;
      attempt(item.index, [&] { result = paint(item); });
      finish_saving();
      if (result) start_saving(item, *result);
    }
    finish_saving();
    if (has_old_pictures && has_painted) {
      console_.notice(
          "Some of the pictures are from version 0.1, which gave weighted words the original "
          "emphasis and ignored a VAE beside the model: remove them to paint all alike.");
    }
  }

  /// Looks at the shard's files again, since they may have been removed in the meantime.
  void collect_outputs(bool expects_all) {
    for (int64_t turn = shard_.index; turn < batch_.size(); turn += shard_.count) {
      const BatchItem item = item_with_weights(batch_.index_in_turn(turn));
      if (finished_record(item)) {
        outputs_[item.index] = files_of(item).back();
        continue;
      }
      unfinished_turns_.push_back(turn);
      if (expects_all && !failures_.contains(item.index)) fail(item.index, missing_reason(item));
    }
  }

  /// Among shards, the one that finds everything done sums up.
  void summarise() {
    if (!shard_.is_whole() && !is_all_done()) return;
    const auto add_weights = [this](BatchItem& item) { weights_.add_if_saved(item); };
    summary_ = write_summary(batch_, failures_, {add_weights, true});
    for (const char* part : {"manifest", "grid"}) {
      if (!summary_[part].is_null())
        console_.print(str("The ", part, " is ", shown(summary_[part]), "."));
    }
  }

  /// Throws unless every picture of the batch is done.
  void require_all_done(int parts) {
    if (shard_.is_whole() ? unfinished_turns_.empty() : is_all_done()) return;
    std::set<int64_t> unfinished;
    for (const int64_t turn : unfinished_turns_) unfinished.insert(turn % parts);
    throw Error("Not every picture is done yet.", parts > 1 ? resubmission_advice(unfinished) : "");
  }

  const Failures& failures() const { return failures_; }

  Json report() const {
    Json report = summary_;
    report["outputs"] = Json::array();
    for (const auto& [index, file] : outputs_) report["outputs"].push_back(file);
    report["failures"] = Json::array();
    for (const auto& [index, cause] : failures_)
      report["failures"].push_back({{"index", index + 1}, {"error", cause}});
    report["notices"] = console_.notices();
    return report;
  }

 private:
  static bool is_saved(const BatchItem& item) { return !file_stamp(files_of(item).back()).empty(); }

  BatchItem item_with_weights(int64_t index) {
    throw_if_cancelled(console_.stop());
    BatchItem item = batch_.item(index);
    weights_.add_if_saved(item);
    return item;
  }

  /// Records a picture's failure, and throws it on if the other pictures would fail too.
  void attempt(int64_t index, const std::function<void()>& work) {
    try {
      work();
    } catch (const Cancelled&) {
      throw;
    } catch (const WeightsChanged& error) {
      failures_[index] = error.what();
      throw;
    } catch (const DiskFull& error) {
      failures_[index] = error.what();
      throw Error(error.what(), " What was saved is kept, and the same job goes on from there.");
    } catch (const std::exception& error) {
      fail(index, explain(error));
    }
  }

  EncodedPicture paint(BatchItem& item) {
    if (!item.notice.empty()) console_.notice(item.notice);
    const Request request = item.load();
    item.weights = weights_.hash(item.request);
    check_way_is_clear(item);
    Stages stages;
    EncodedPicture result = engine_.generate(request, console_, stages).front();
    weights_.check_unchanged(item.request);
    return result;
  }

  void start_saving(const BatchItem& item, const EncodedPicture& result) {
    saving_index_ = item.index;
    saving_ = std::async(result.saving, [this, item, result] {
      const auto writing = console_.hold_off_exit();
      save_outputs(item, result.png.get(), result.latents, result.request);
      console_.print(str("Saved ", files_of(item).back(), "."));
      return files_of(item).back();
    });
    if (result.saving == std::launch::deferred) finish_saving();
  }

  void finish_saving() {
    if (saving_.valid())
      attempt(saving_index_, [this] { outputs_[saving_index_] = saving_.get(); });
  }

  void fail(int64_t index, const std::string& cause) {
    outputs_.erase(index);
    failures_[index] = cause;
    console_.print(str("Picture ", index + 1, " failed. ", cause));
  }

  bool is_all_done() {
    // The quick test comes first, so that only the last shard reads all of the inputs.
    for (int64_t index = 0; index < batch_.size(); ++index) {
      if (!is_saved(batch_.unread_item(index))) return false;
    }
    for (int64_t index = 0; index < batch_.size(); ++index) {
      if (!finished_record(item_with_weights(index))) return false;
    }
    return true;
  }

  const Batch& batch_;
  Shard shard_;
  EngineState& engine_;
  Console& console_;
  BatchWeights weights_;
  Failures failures_;
  /// The shard's finished files, by index.
  std::map<int64_t, std::string> outputs_;
  std::vector<int64_t> unfinished_turns_;
  Json summary_ = Json::object();
  /// The picture that is being saved while the next is painted, and then its file.
  int64_t saving_index_ = 0;
  std::future<fs::path> saving_;
};

}  // namespace

void run_batch(const Batch& batch, BatchRequest job, const Arguments& arguments, Console& console) {
  for (const std::string& notice : batch.preset().notices) console.notice(notice);
  if (arguments.slurm_parts > 0 && !arguments.dry_run)
    return submit_batch(batch, arguments, console);
  take_launcher_variables(job.shard, job.device);
  const Shard shard = Shard::parse(job.shard);
  EngineState engine(settings_of(Scope::Engine, job));
  if (arguments.dry_run)
    return print_dry_run(dry_run(engine, batch, shard, console), arguments, console);
  say_why_on_cpu(job, console);

  const bool only_checks = job.check == true;
  BatchRun run(batch, shard, engine, console);
  const auto print_report = [&] {
    if (arguments.json) print_json(run.report());
  };
  try {
    run.check_earlier_weights();
    if (!only_checks) run.make_pictures();
    run.collect_outputs(!only_checks);
    run.summarise();
  } catch (const Error&) {
    if (!run.failures().empty()) print_report();
    throw;
  }
  print_report();
  if (!run.failures().empty())
    throw Error("", counted(run.failures().size(), "picture"),
                " failed, as listed above; the rest are done.");
  if (only_checks) run.require_all_done(job.parts.value_or(1));
}

}  // namespace overpaint
