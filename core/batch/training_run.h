#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/files.h"
#include "base/json.h"
#include "settings/job_requests.h"

namespace overpaint {

/// The files of one run of training, which share a folder and begin with its name.
class TrainingRun {
 public:
  static constexpr int kVersion = 1;

  struct Row {
    int64_t step = 0;
    double loss = 0;
    double held_out_loss = 0;
    double learning_rate = 0;
  };

  /// From its output and its name. Throws InputError.
  explicit TrainingRun(const TrainRequest& request);
  /// From its record or its log.
  explicit TrainingRun(const fs::path& file) : folder_(file.parent_path()), name_(file.stem()) {}

  const fs::path& folder() const { return folder_; }
  fs::path file(const std::string& ending) const { return folder_ / (name_ + ending); }
  fs::path record() const { return file(".json"); }
  fs::path log() const { return file(".csv"); }
  fs::path lock() const { return folder_ / ("." + name_ + ".lock"); }
  fs::path target() const { return file("_target.png"); }
  /// "NAME_e1.5K" and the ending.
  fs::path checkpoint(int64_t step, const std::string& ending = ".safetensors") const;

  /// The settings that it was last started with. Throws InputError.
  TrainRequest settings() const;
  /// The steps of its checkpoints, rising.
  std::vector<int64_t> saved_steps() const;
  /// 0 if there is no checkpoint.
  int64_t last_step() const;

  /// A last line that was cut short is left out.
  std::vector<Row> read_log() const;
  /// Leaves the header, and the rows up to that step.
  void cut_log(int64_t step) const;
  void append(const Row& row) const;

 private:
  fs::path folder_;
  std::string name_;
};

/// The settings that a run has unless it is given others.
Json usual_training();

}  // namespace overpaint
