#include <set>

#include "batch/datasets.h"
#include "cli/commands.h"
#include "jobs/upscale_job.h"
#include "media/decoding.h"
#include "models/family.h"
#include "models/locate.h"
#include "models/model.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

struct Task {
  fs::path input;
  fs::path output;
};

/// One picture goes to the output itself, unless that is a folder. Otherwise the output is a
/// folder, in which each picture keeps its name and its subfolders.
std::vector<Task> plan_tasks(const Arguments& arguments, Console& console) {
  const fs::path output = arguments.output;
  const bool is_one_file =
      arguments.files.size() == 1 && !fs::is_directory(arguments.files.front());
  if (is_one_file && output.has_filename() && !fs::is_directory(output))
    return {{arguments.files.front(), output}};
  if (std::ranges::count(picture_extensions(),
                         lower_case(output.extension().string()).erase(0, 1)) > 0 &&
      !fs::is_directory(output))
    throw InputError("Several pictures need a folder as their output, not ", output, ".");

  const std::string own_outputs = fs::weakly_canonical(fs::absolute(output)) / "";
  std::vector<Task> tasks;
  const auto add = [&](const fs::path& picture, fs::path name) {
    tasks.push_back({picture, output / name.replace_extension(".png")});
  };
  for (const fs::path input : arguments.files) {
    if (!fs::is_directory(input)) {
      add(input, input.filename());
      continue;
    }
    const bool holds_output = !(fs::canonical(input) / "").string().starts_with(own_outputs);
    const auto left_out = each_picture_in(input, [&](const fs::path& picture) {
      if (!holds_output || !fs::weakly_canonical(picture).string().starts_with(own_outputs))
        add(picture, picture.lexically_relative(input));
    });
    if (left_out) console.notice(*left_out);
  }
  if (tasks.empty())
    throw InputError("There is no picture in ", fs::path(arguments.files.front()), ".");
  return tasks;
}

/// No result may replace an input or another result.
void check_tasks(const std::vector<Task>& tasks) {
  std::set<fs::path> inputs;
  for (const Task& task : tasks) inputs.insert(fs::weakly_canonical(fs::absolute(task.input)));
  std::map<fs::path, fs::path> sources;
  for (const auto& [input, output] : tasks) {
    const fs::path place = fs::weakly_canonical(fs::absolute(output));
    if (inputs.contains(place))
      throw InputError("The output ", output, " would overwrite a picture that is being enlarged.");
    if (const auto [other, is_new] = sources.emplace(place, input); !is_new)
      throw InputError("Both ", other->second, " and ", input, " would be saved as ", output, ".");
  }
}

void refuse_diffusion_settings(const UpscaleRequest& request) {
  Request painting = settings_of(Scope::Picture, request);
  painting.size.reset();
  const Json given = settings_to_json(painting);
  if (!given.empty())
    throw InputError("The setting ", given.begin().key(),
                     " is for a diffusion model, and does not apply to this upscaler.");
}

void run_upscaler(const WeightSource& file, const UpscaleRequest& request,
                  const Arguments& arguments, Console& console) {
  refuse_diffusion_settings(request);
  const std::vector<Task> tasks = plan_tasks(arguments, console);
  check_tasks(tasks);
  say_why_on_cpu(request, console);
  UpscaleJob job(file, request, console);
  Stages stages;
  Texts outputs;
  for (size_t number = 1; const auto& [input, output] : tasks) {
    if (tasks.size() > 1)
      console.set_heading(str("Picture ", number++, " of ", tasks.size(), ": "));
    check_picture_name(output);
    if (output != arguments.output) make_folder(output.parent_path());
    check_writable(output);
    try {
      const std::string bytes = job.run(read_picture_file(input), output, {console, stages});
      const auto writing = console.hold_off_exit();
      write_file(output, bytes);
    } catch (const InputError& error) {
      // One damaged picture does not cost the others of a folder.
      if (tasks.size() == 1) throw;
      console.problem(error.what());
      continue;
    }
    console.print(str("Saved ", output, "."));
    outputs.push_back(output);
  }
  if (arguments.json)
    print_json({{"outputs", outputs},
                {"graphs", job.take_graphs()},
                {"notices", console.notices()},
                {"stages", stages}});
  if (outputs.size() < tasks.size())
    throw InputError("Only ", outputs.size(), " of ", tasks.size(), " pictures could be enlarged.");
}

void run_diffusion_model(const UpscaleRequest& given, const Arguments& arguments,
                         Console& console) {
  if (arguments.files.size() > 1 || given.scale || given.size)
    throw InputError(
        "A diffusion model enlarges one picture four times. For several pictures or another scale, "
        "give an upscaler such as Real-ESRGAN as the model.");
  Request request = given;
  request.image = read_picture_file(arguments.files.front());
  choose_targets(request, console);
  const auto model = open_model(request, console);
  if (!model->capabilities.has(Feature::Upscaling))
    throw InputError("The model is ", model->family,
                     ", and not an upscaling model; generate --size enlarges with it.");
  make_pictures(request, arguments, console);
}

}  // namespace

void upscale_command(const UpscaleRequest& given, const Arguments& arguments, Console& console) {
  UpscaleRequest request = given;
  request.model = given.model.value_or(kUpscalingModel);
  if (given.model) {
    // The device is chosen before any other use of LibTorch.
    choose_targets(request, console);
    if (const Location location = locate(*request.model, FileKind::Upscaler, console);
        !location.folder) {
      const WeightSource file = open_weights_file(location.file);
      if (identify_upscaler(file)) return run_upscaler(file, request, arguments, console);
    }
  }
  run_diffusion_model(request, arguments, console);
}

}  // namespace overpaint
