#include "training/trainer.h"

#include <ATen/Context.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/l1_loss.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/randperm.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>
#include <c10/util/ScopeExit.h>

#include <nlohmann/json.hpp>

#include "base/content_hash.h"
#include "base/errors.h"
#include "base/job_lock.h"
#include "batch/training_run.h"
#include "runtime/recovery.h"
#include "settings/settings.h"
#include "training/optimiser.h"
#include "training/pairs.h"
#include "training/standalone_vae.h"
#include "weights/safetensors.h"

namespace overpaint {
namespace {

constexpr const char* kOptimiserEnding = ".optim.safetensors";

/// The result depends only on the arguments, so that a resumed run draws the same numbers.
at::Generator generator_for(c10::Device device, uint64_t seed, const char* purpose, int64_t index) {
  at::Generator generator = at::globalContext().defaultGenerator(device).clone();
  generator.set_current_seed(
      std::stoull(sha256_text(str(seed, purpose, index)).substr(0, 15), nullptr, 16));
  return generator;
}

/// The hash of a file, or of each file in a folder by its name there.
std::map<fs::path, std::string> hashes_in(const fs::path& path) {
  if (!fs::is_directory(path)) return {{"", content_hash(path)}};
  std::map<fs::path, std::string> hashes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_regular_file())
      hashes[entry.path().lexically_relative(path)] = content_hash(entry);
  }
  return hashes;
}

/// True if two names of a VAE or a folder refer to different content, not to a moved or copied one.
bool differ(const std::optional<std::string>& earlier, const std::optional<std::string>& now) {
  if (earlier == now) return false;
  if (!earlier || !now || is_built_in_vae(*earlier)) return true;
  std::error_code ignored;
  if (!fs::exists(*earlier, ignored)) return !fs::exists(*now, ignored);
  if (!fs::exists(*now, ignored)) return true;
  return !fs::equivalent(*earlier, *now, ignored) && hashes_in(*earlier) != hashes_in(*now);
}

/// A run reuses the pairs that it made, so it cannot resume with settings that would give others.
void refuse_other_pairs(const TrainRequest& request, const TrainRequest& earlier,
                        const TrainingRun& run) {
  const auto refuse_if = [&](bool differs, const char* what) {
    if (differs) {
      throw InputError("The run ", run.record(), " was begun with ", what,
                       ": choose another name, or give what it was begun with.");
    }
  };
  refuse_if(differ(earlier.input, request.input), "other pictures");
  refuse_if(differ(earlier.vae, request.vae) || differ(earlier.to_vae, request.to_vae),
            "another VAE");
  refuse_if(request.scale != earlier.scale, "another scale");
  refuse_if(source_size_of(request) != source_size_of(earlier), "another size");
}

void report_changed_settings(const TrainRequest& settings, const TrainingRun& run,
                             Observer& observer) {
  const Json earlier = settings_to_json(run.settings());
  const Json now = settings_to_json(settings);
  Texts changes;
  for (const char* name : {"batch", "loss", "learning-rate", "lr-schedule", "dropout", "seed"}) {
    if (earlier.contains(name) && earlier.at(name) != now.at(name))
      changes.push_back(
          str(name, " ", bare_text(now.at(name)), " in place of ", bare_text(earlier.at(name))));
  }
  if (changes.empty()) return;
  observer.notice(str("The run goes on from step ", run.last_step(), " with ", join(changes), "."));
}

/// Fills in unset settings from the run that is being resumed, and then from the defaults.
TrainRequest resolve_settings(TrainRequest request, const TrainingRun& run) {
  // A start that failed before its first step has left no work to keep.
  const bool has_work = run.last_step() > 0 || !run.read_log().empty();
  if (has_work || (request.resume == true && fs::exists(run.record()))) {
    if (request.resume != true) {
      throw InputError("There is a run named ", request.name.value(), " in ", run.folder(),
                       " already: resume it, or choose another name.");
    }
    const TrainRequest earlier = run.settings();
    const bool makes_pairs = request.vae.has_value();
    fill_unset(request, earlier);
    if (request.optimiser != earlier.optimiser)
      throw InputError("The run ", run.record(), " cannot change its optimiser.");
    if (earlier.vae && makes_pairs && run.last_step() > 0)
      refuse_other_pairs(request, earlier, run);
  }
  if (!request.train_steps) throw InputError("Training needs a number of steps.");
  fill_unset(request, settings_from_json<TrainRequest>(usual_training()));
  return request;
}

class Trainer {
 public:
  Trainer(const TrainRequest& settings, const TrainingRun& run, const Pairs& pairs,
          Observer& observer)
      : settings_(settings),
        run_(run),
        pairs_(pairs),
        observer_(observer),
        device_(tensor_options(choose_targets(convert_request<Request>(settings), observer).unet)
                    .device()),
        decoder_(pairs.target_vae, convert_request<Request>(settings), observer),
        preview_(pairs.read(std::span(pairs.held_out).first(1), at::kCPU)),
        step_(run.last_step()),
        saved_step_(step_),
        adapter_(first_adapter()),
        optimiser_(settings.optimiser.value(), adapter_.parameters()) {
    if (step_ == 0) return;
    const WeightSource file = open_safetensors(run.checkpoint(step_, kOptimiserEnding));
    for (const auto& [name, tensor] : state())
      tensor.copy_(file.read({name, tensor.sizes().vec()}));
  }

  reply::Training::Result train(const JobLock& lock) {
    run_.cut_log(step_);
    write_file(run_.target(), encode_png(decoder_.decode(preview_.target.permute({0, 2, 3, 1}))));
    const int64_t steps = settings_.train_steps.value();
    const int64_t first = step_;
    double seconds = 0;
    while (step_ < steps && !observer_.stop().stop_requested()) {
      const Stopwatch stopwatch;
      take_step();
      seconds += stopwatch.seconds();
      lock.require_held();
      lock.require_writable();
      if (step_ % settings_.log_every.value() == 0 || step_ == steps) log();
      if (step_ % settings_.save_every.value() == 0) save();
      const double seconds_per_step = seconds / static_cast<double>(step_ - first);
      observer_.progress(
          {"train", "", step_, steps, seconds_per_step * static_cast<double>(steps - step_)});
    }
    save();
    throw_if_cancelled(observer_.stop());
    const double loss = held_out_loss();
    for (const fs::path& file : {run_.checkpoint(step_), run_.record(), run_.log()}) {
      if (!fs::exists(file))
        throw Error("The file ", file, " was removed while the run was training.");
    }
    return {run_.checkpoint(step_), run_.log(), step_, loss,
            step_ > first ? seconds / static_cast<double>(step_ - first) : 0};
  }

 private:
  Adapter first_adapter() const {
    Adapter adapter = step_ > 0
                          ? Adapter::read(open_safetensors(run_.checkpoint(step_)), pairs_.kind)
                          : Adapter::untrained(pairs_.kind, preview_.source.size(1),
                                               preview_.target.size(1), settings_.seed.value());
    adapter.move_to(device_);
    return adapter;
  }

  Tensors state() const {
    Tensors all = optimiser_.state();
    all["recent_losses"] = recent_;
    return all;
  }

  /// Returns the names of the next batch's pairs. Each epoch shuffles them anew.
  Texts next_names() {
    const int64_t count = std::ssize(pairs_.training);
    const int64_t batch = settings_.batch.value();
    Texts names;
    for (int64_t at = step_ * batch; at < (step_ + 1) * batch; ++at) {
      if (std::exchange(epoch_, at / count) != at / count)
        order_ =
            at::randperm(count, generator_for(at::kCPU, settings_.seed.value(), "order", epoch_));
      names.push_back(pairs_.training[order_.const_data_ptr<int64_t>()[at % count]]);
    }
    return names;
  }

  at::Tensor loss_on(const Pairs::Batch& batch, const Adapter::Training* training) const {
    const auto& [source, target] = batch;
    const at::Tensor prediction = adapter_.run(source, target.size(2), target.size(3), training);
    if (settings_.loss == "l1") return at::l1_loss(prediction, target);
    return settings_.loss == "mse" ? at::mse_loss(prediction, target)
                                   : at::huber_loss(prediction, target);
  }

  void take_step() {
    const Adapter::Training training{
        settings_.dropout.value(),
        generator_for(device_, settings_.seed.value(), "dropout", step_)};
    const at::Tensor loss = loss_on(pairs_.read(next_names(), device_), &training);
    loss.backward();
    const auto value = loss.item<float>();
    if (!std::isfinite(value)) {
      throw Error("The loss is not finite at step ", step_ + 1,
                  ": resume with a lower learning rate.");
    }
    ++step_;
    optimiser_.step(step_, learning_rate_at(step_, settings_));
    recent_[0].add_(value);
    recent_[1].add_(1);
  }

  double held_out_loss() const {
    const c10::NoGradGuard no_gradient;
    double total = 0;
    for (const std::string& name : pairs_.held_out)
      total += loss_on(pairs_.read({&name, 1}, device_), nullptr).item<double>();
    return total / static_cast<double>(pairs_.held_out.size());
  }

  void log() {
    run_.append({step_, recent_[0].div(recent_[1]).item<double>(), held_out_loss(),
                 learning_rate_at(step_, settings_)});
    recent_.zero_();
  }

  /// A checkpoint exists once its weights do, so the optimiser's state is written first.
  void save() {
    if (std::exchange(saved_step_, step_) == step_) return;
    Tensors state_on_cpu = state();
    for (auto& [name, tensor] : state_on_cpu) tensor = tensor.cpu().contiguous();
    save_safetensors(run_.checkpoint(step_, kOptimiserEnding), state_on_cpu);
    adapter_.save(run_.checkpoint(step_));
    if (!observer_.stop().stop_requested()) save_preview();
  }

  void save_preview() try {
    const at::Tensor& target = preview_.target;
    const at::Tensor prediction = adapter_.convert(
        preview_.source.permute({0, 2, 3, 1}), {1, target.size(2), target.size(3), target.size(1)});
    write_file(run_.checkpoint(step_, ".png"), encode_png(decoder_.decode(prediction)));
  } catch (const NotFinite&) {
    // Remove the checkpoint, or every resumed run would start from these weights.
    fs::remove(run_.checkpoint(step_));
    fs::remove(run_.checkpoint(step_, kOptimiserEnding));
    throw Error("The prediction is not finite at step ", step_,
                ": resume with a lower learning rate.");
  }

  const TrainRequest& settings_;
  const TrainingRun& run_;
  const Pairs& pairs_;
  Observer& observer_;
  c10::Device device_;
  StandaloneVae decoder_;
  /// The pair that the previews show.
  Pairs::Batch preview_;
  int64_t step_;
  int64_t saved_step_;
  Adapter adapter_;
  Optimiser optimiser_;
  /// The sum and the number of the losses since the log's last row.
  at::Tensor recent_ = at::zeros({2});
  int64_t epoch_ = -1;
  at::Tensor order_;
};

void write_record(const TrainingRun& run, const TrainRequest& settings, const Pairs& pairs) {
  TrainRequest recorded;
  static_cast<TrainingSettings&>(recorded) = settings;
  const Json record = {{"version", TrainingRun::kVersion},
                       {"pairs", pairs.fingerprint},
                       {"settings", settings_to_json(recorded)}};
  write_file(run.record(), json_file_text(record));
}

}  // namespace

reply::Training train_adapter(const TrainRequest& request, Observer& observer) {
  const TrainingRun run(request);
  if (!request.input) throw InputError("Training needs an input: pairs, or pictures and a VAE.");
  const auto lock = request.check == true ? nullptr : JobLock::try_lock(run.lock());
  if (request.check != true && !lock) {
    throw InputError("A run named ", request.name.value(), " is training in ", run.folder(),
                     " now: let it finish, or choose another name.");
  }
  TrainRequest settings = resolve_settings(request, run);
  const int steps = settings.train_steps.value();
  const int64_t done = run.last_step();

  const fs::path folder = request.vae ? run.file("_pairs") : fs::path(*request.input);
  const bool prepares = request.vae && (done == 0 || !fs::exists(folder / Pairs::kIndex));
  // The run's own pairs may be replaced until it has a checkpoint.
  auto preparation = convert_request<PairsRequest>(request);
  preparation.overwrite = true;
  reply::Training report;
  if (prepares) report.pairs = prepare_pairs(preparation, folder, observer);
  reply::Training forecast{.forecast = reply::Training::Forecast{steps, done}};
  if (prepares && request.check == true) return forecast;
  const Pairs pairs(folder);
  if (done > 0 && Config::read(run.record())["pairs"].text() != pairs.fingerprint)
    throw InputError("The run ", run.record(), " was begun on other pairs: choose another name.");
  if (request.check == true) return forecast;

  if (done >= steps) {
    observer.notice(str("The run already has ", counted(done, "step"),
                        ": ask for more steps, or choose another name."));
    settings = run.settings();
    fill_unset(settings, request);
    settings.train_steps = static_cast<int>(done);
  } else if (done > 0) {
    if (request.vae && !prepares)
      observer.notice("The run goes on with the pairs that it was begun on.");
    report_changed_settings(settings, run, observer);
  }
  // cuDNN's fastest backward kernels are not deterministic.
  at::globalContext().setDeterministicCuDNN(true);
  const auto restore =
      c10::make_scope_exit([] { at::globalContext().setDeterministicCuDNN(false); });
  Trainer trainer(settings, run, pairs, observer);
  if (done < steps) write_record(run, settings, pairs);
  report.result = trainer.train(*lock);
  return report;
}

}  // namespace overpaint
