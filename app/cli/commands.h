#pragma once

#include "cli/console.h"
#include "jobs/bench.h"

namespace overpaint {

void generate_command(const Request& request, const fs::path& output, bool json, Console& console);
void bench_command(const BenchOptions& options, bool json, Console& console);
void list_models_command(bool json);

/// Fetches the named files of a hub repository or, with none named, all that a model needs.
void pull_command(const std::string& name, const std::vector<std::string>& files, Console& console);

}  // namespace overpaint
