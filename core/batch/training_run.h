#pragma once

#include <vector>

#include "base/files.h"
#include "base/json.h"
#include "settings/job_requests.h"

namespace overpaint {

/// The files of one training run. They share a folder, and begin with the run's name.
class TrainingRun {
 public:
  static constexpr int kVersion = 1;

  struct Row {
    int64_t step = 0;
    double loss = 0;
    double held_out_loss = 0;
    double learning_rate = 0;
  };

  /// Uses the request's output and name. Throws InputError.
  explicit TrainingRun(const TrainRequest& request);
  /// `file` is the run's record or log.
  explicit TrainingRun(const fs::path& file) : folder_(file.parent_path()), name_(file.stem()) {}

  const fs::path& folder() const { return folder_; }
  fs::path file(const std::string& ending) const { return folder_ / (name_ + ending); }
  fs::path record() const { return file(".json"); }
  fs::path log() const { return file(".csv"); }
  fs::path lock() const { return folder_ / ("." + name_ + ".lock"); }
  fs::path target() const { return file("_target.png"); }
  /// Returns a path such as "NAME_e1.5K.safetensors".
  fs::path checkpoint(int64_t step, const std::string& ending = ".safetensors") const;

  /// The settings that the run was last started with. Throws InputError.
  TrainRequest settings() const;
  /// The steps that have a checkpoint, in ascending order.
  std::vector<int64_t> saved_steps() const;
  /// Returns 0 if there is no checkpoint.
  int64_t last_step() const;

  /// Ignores an incomplete last line.
  std::vector<Row> read_log() const;
  /// Removes the rows after that step.
  void cut_log(int64_t step) const;
  void append(const Row& row) const;

 private:
  fs::path folder_;
  std::string name_;
};

/// The default settings of a training run.
Json usual_training();

}  // namespace overpaint
