#include "batch/training_run.h"

#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "base/atomic_file.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

std::string line_of(const TrainingRun::Row& row) {
  return str(std::setprecision(7), row.step, ",", row.loss, ",", row.held_out_loss, ",",
             row.learning_rate, "\n");
}

}  // namespace

TrainingRun::TrainingRun(const TrainRequest& request)
    : folder_(request.output.value_or("")), name_(request.name.value_or("")) {
  if (folder_.empty() || name_.empty())
    throw InputError("Training needs a name and an output folder.");
  if (contains(name_, "/") || name_.starts_with('.'))
    throw InputError("The name ", fs::path(name_), " must not hold a slash or begin with a dot.");
}

fs::path TrainingRun::checkpoint(int64_t step, const std::string& ending) const {
  const bool millions = step >= 1'000'000;
  return file(str(std::setprecision(12), "_e", static_cast<double>(step) / (millions ? 1e6 : 1e3),
                  millions ? "M" : "K", ending));
}

TrainRequest TrainingRun::settings() const {
  const Config json = Config::read(record());
  json.require_version(kVersion);
  if (!json["settings"].is_object()) json["settings"].reject("a run of training has them");
  return settings_from_config<TrainRequest>(json["settings"]);
}

std::vector<int64_t> TrainingRun::saved_steps() const {
  std::vector<int64_t> steps;
  std::error_code none;
  for (const fs::path& path : fs::directory_iterator(folder_, none)) {
    std::string count = path.stem();
    if (!remove_prefix(count, name_ + "_e") || count.empty()) continue;
    const double number = parse_number(count.substr(0, count.size() - 1)).value_or(0);
    const int64_t step = std::llround(number * (count.ends_with('M') ? 1e6 : 1e3));
    if (step > 0 && checkpoint(step).filename() == path.filename()) steps.push_back(step);
  }
  std::ranges::sort(steps);
  return steps;
}

int64_t TrainingRun::last_step() const {
  const std::vector<int64_t> steps = saved_steps();
  return steps.empty() ? 0 : steps.back();
}

std::vector<TrainingRun::Row> TrainingRun::read_log() const {
  std::vector<Row> rows;
  if (!fs::exists(log())) return rows;
  std::istringstream lines(read_file(log(), kGibibyte));
  std::string line;
  std::getline(lines, line);
  for (int number = 2; std::getline(lines, line); ++number) {
    std::erase(line, '"');
    std::vector<double> cells;
    std::istringstream fields(line);
    for (std::string field; std::getline(fields, field, ',');)
      cells.push_back(parse_number(trimmed(field)).value_or(NAN));
    if (cells.size() == 4 && !std::isnan(cells[0])) {
      rows.push_back({std::llround(cells[0]), cells[1], cells[2], cells[3]});
    } else if (!trimmed(line).empty() && !lines.eof()) {
      throw InputError(
          "Line ", number, " of ", log(),
          " is not four numbers with commas between them: mend it, or move the log away.");
    }
  }
  return rows;
}

void TrainingRun::cut_log(int64_t step) const {
  std::string text = "step,loss,held_out_loss,learning_rate\n";
  for (const Row& row : read_log()) {
    if (row.step <= step) text += line_of(row);
  }
  write_file(log(), text);
}

void TrainingRun::append(const Row& row) const { append_to_file(log(), line_of(row)); }

Json usual_training() {
  return {{"batch", 8},
          {"seed", 0},
          {"optimiser", "adamw"},
          {"loss", "l1"},
          {"learning-rate", 5e-4},
          {"lr-schedule", "cosine"},
          {"dropout", 0.1},
          {"log-every", 500},
          {"save-every", 5000}};
}

}  // namespace overpaint
