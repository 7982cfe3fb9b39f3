#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "base/errors.h"
#include "base/version.h"
#include "batch/shard.h"
#include "cli/commands.h"
#include "cli/manual.h"
#include "jobs/engine.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

void engine_command(const Request& defaults, const Arguments&, Console&) { serve_engine(defaults); }

class CommandLine {
 public:
  explicit CommandLine(Console& console) : console_(console) {
    app.set_version_flag("--version", str("Overpaint ", version_text()));
    app.require_subcommand(0, 1);
    add_generate();
    add_recipes();
    add_upscale();
    add_preprocess();
    add_select();
    add_info();
    add_embed();
    add_run();
    add_bench();
    add_models();
    add_graph();
    add_quantize();
    add_tune();
    add_adapter();
    add_manual();
    add_doctor();
    add_serve();
    CLI::App& engine =
        add(app, "engine", "Serve the studio over standard input and output", engine_command);
    add_settings(engine,
                 {"device", "dtype", "threads", "memory-limit", "idle-unload", "graph-cache"});
  }

  CLI::App app{"Overpaint: diffusion models without Python", "overpaint"};

 private:
  CLI::App& add(CLI::App& parent, const char* name, const char* help,
                void (*run)(const Arguments&, Console&)) {
    return *parent.add_subcommand(name, help)->callback([this, run] { run(arguments_, console_); });
  }

  /// Adds a command that has settings. Its flags fill in a request of the type that `run` takes.
  template <RequestType T>
  CLI::App& add(CLI::App& parent, const char* name, const char* help,
                void (*run)(const T&, const Arguments&, Console&)) {
    return *parent.add_subcommand(name, help)
                ->preparse_callback([this](size_t) { request_ = T(); })
                ->callback([this, run] { run(std::get<T>(request_), arguments_, console_); });
  }

  /// An option or, without dashes before its name, a positional argument.
  CLI::Option* add_setting(CLI::App& command, const Setting& setting, const std::string& name) {
    const std::string help(setting.help);
    const auto assign = [this, &setting](const std::string& text) {
      setting.assign(request_, text);
    };
    if (setting.holds<bool>())
      return command.add_flag_callback(name, [assign] { assign("true"); }, help);
    CLI::Option* option =
        command.add_option(name)->description(help)->type_name(placeholder(setting));
    return option->allow_extra_args(setting.holds<PictureFiles>())->take_all()->each(assign);
  }

  void add_settings(CLI::App& command, std::initializer_list<const char*> names) {
    for (const char* name : names) add_setting(command, find_setting(name), str("--", name));
  }

  /// Adds a flag for each setting that the request type takes, except for some names and a scope.
  void add_all_settings(CLI::App& command, const AnyRequest& request,
                        const std::vector<std::string_view>& except,
                        std::optional<Scope> except_scope = {}) {
    for (const Setting& setting : all_settings()) {
      // Only the commands "engine" and "serve" are ever idle.
      if (!setting.applies_to(request) || setting.name == "idle-unload") continue;
      if (setting.scope != except_scope && std::ranges::count(except, setting.name) == 0)
        add_setting(command, setting, str("--", setting.name));
    }
  }

  CLI::Option* add_required_positional(CLI::App& command, const char* setting, const char* names) {
    return add_setting(command, find_setting(setting), names)->required()->expected(1);
  }

  void add_json_flag(CLI::App& command) {
    command.add_flag("--json", arguments_.json, "Print the result as JSON");
  }

  void add_output(CLI::App& command, const char* kind, const char* help) {
    command.add_option("--output", arguments_.output, help)->type_name(kind)->required();
  }

  void add_generate() {
    CLI::App& command =
        add(app, "generate", "Repaint a picture, or paint one from text", generate_command);
    add_all_settings(command, Request(), {}, Scope::Job);
    add_output(command, "FILE.png", "Where to save; several pictures are numbered");
    add_json_flag(command);
  }

  void add_recipes() {
    CLI::App& vary = add(app, "vary", "Make variations of a finished picture", vary_command);
    add_all_settings(vary, VaryRequest(), {}, Scope::Job);
    CLI::App& enlarge =
        add(app, "enlarge", "Scale a finished picture up, and repaint it lightly", enlarge_command);
    add_all_settings(enlarge, EnlargeRequest(), {"image"}, Scope::Job);
    add_settings(enlarge, {"scale"});
    for (CLI::App* command : {&vary, &enlarge}) {
      add_required_positional(*command, "picture", "picture");
      add_output(*command, "FILE.png", "Where to save; several pictures are numbered");
      add_json_flag(*command);
    }
  }

  void add_upscale() {
    CLI::App& command = add(
        app, "upscale", "Enlarge pictures with an upscaler, such as Real-ESRGAN", upscale_command);
    command.add_option("image,--image", arguments_.files, "Pictures, or folders of them")
        ->type_name("FILE...")
        ->required();
    add_settings(command, {"model",    "scale",        "size",   "prompt",  "negative",  "steps",
                           "guidance", "noise-level",  "seed",   "sampler", "schedule",  "eta",
                           "tile",     "vae-tile",     "device", "dtype",   "vae-dtype", "eager",
                           "threads",  "memory-limit", "graphs", "tuning",  "untuned"});
    command.get_option("--model")->description(
        str("An upscaler's file, or an upscaling diffusion model; ", kUpscalingModel, " if unset"));
    command.get_option("--scale")->description(
        "How many times longer each side becomes; the upscaler's own scale if unset");
    command.get_option("--size")->description("The size that the result just fits in");
    add_output(command, "FILE|DIR", "Where to save: a PNG, JPEG or WebP, or a folder for PNGs");
    add_json_flag(command);
  }

  void add_preprocess() {
    CLI::App& command =
        add(app, "preprocess", "Show the hint that a control would see", preprocess_command);
    add_required_positional(command, "image", "image,--image")->description("The picture");
    add_settings(command, {"kind", "low", "high", "model", "size", "device", "dtype", "threads"});
    command.get_option("--kind")->required();
    command.get_option("--model")->description(
        "For depth, the Depth Anything V2 to use; the small one if unset");
    command.get_option("--size")->description("The size to scale and crop the picture to first");
    add_output(command, "FILE.png", "Where to save");
  }

  void add_select() {
    CLI::App& command = add(app, "select", "Find an object's mask with SAM", select_command);
    add_required_positional(command, "image", "image,--image")->description("The picture");
    add_settings(command, {"point", "exclude", "box", "model", "output", "device", "dtype", "eager",
                           "threads", "graphs"});
    command.get_option("--model")->description(
        "A SAM of transformers; facebook/sam-vit-base if unset");
    command.get_option("--output")
        ->description("Where to save the mask")
        ->type_name("FILE.png")
        ->required();
    add_json_flag(command);
  }

  void add_adapter() {
    CLI::App& adapter = *app.add_subcommand("adapter", "Train latent interposers and upscalers");
    adapter.require_subcommand(1);
    CLI::App& prepare =
        add(adapter, "prepare", "Encode pictures into pairs of latents", prepare_pairs_command);
    add_all_settings(prepare, PairsRequest(), {"input", "check"}, Scope::Engine);
    add_settings(prepare, {"dtype", "vae-dtype"});
    prepare.get_option("--vae")->required();
    CLI::App& train =
        add(adapter, "train", "Train the adapter that the pairs call for", train_adapter_command);
    add_setting(train, find_setting("train-steps"), "--steps,--train-steps");
    add_all_settings(train, TrainRequest(), {"input", "check", "train-steps"}, Scope::Engine);
    add_settings(train, {"batch"});
    train.get_option("--name")->required();
    train.get_option("--batch")->description("How many pairs each step takes; 8 if unset");
    train.get_option("--seed")->description(
        "The same seed and settings give the same weights; 0 if unset");
    for (const auto& [command, input] :
         {std::pair(&prepare, "A folder of pictures"),
          {&train, "A folder of pairs or, with --vae, of pictures"}}) {
      add_required_positional(*command, "input", "input")->description(input);
      add_settings(*command, {"device", "threads"});
      command->get_option("--vae")->description(
          "The VAE whose latents the adapter takes: v1, xl, a file or a folder");
      command->get_option("--size")->description(
          "What pictures are cropped to: 256x256, or 512x512 with a scale");
      command->get_option("--output")->required();
      add_json_flag(*command);
    }
  }

  void add_manual() {
    CLI::App& manual =
        *app.add_subcommand("manual", "Print the man page, the settings or the shell's completion");
    manual.require_subcommand(1);
    manual.add_subcommand("man", "The man page")->callback([this] { std::cout << man_page(app); });
    manual.add_subcommand("settings", "The reference of all settings, as Markdown")
        ->callback([this] { std::cout << settings_reference(app); });
    manual.add_subcommand("bash", "The completion for Bash")->callback([this] {
      std::cout << bash_completion(app);
    });
  }

  void add_info() {
    CLI::App& command =
        add(app, "info", "Show the settings that a picture was made with", info_command);
    command.add_option("file", arguments_.name, "A PNG, JPEG or WebP")->required();
    add_json_flag(command);
  }

  void add_slurm(CLI::App& command) {
    CLI::Option* parts = command
                             .add_option("--slurm", arguments_.slurm_parts,
                                         "Submit the job to Slurm, in so many parts")
                             ->check(CLI::Range(1, Shard::kMaxParts));
    command
        .add_option("--sbatch", arguments_.sbatch_options,
                    "An option for sbatch, as in --sbatch=--gpus=1")
        ->allow_extra_args(false)
        ->needs(parts);
  }

  void add_embed() {
    CLI::App& command = add(app, "embed", "Encode a training set's captions", embed_command);
    add_required_positional(command, "input", "input,--input");
    add_all_settings(command, EmbedRequest(), {"input", "device"});
    const auto choose_device = [this](const std::string& device) {
      arguments_.all_devices = device == "all";
      if (!arguments_.all_devices) find_setting("device").assign(request_, device);
    };
    command
        .add_option_function<std::string>(
            "--device", choose_device, "Where the encoders run; all starts a worker on each card")
        ->type_name("cpu|cuda|cuda:N|all");
    add_slurm(command);
    add_json_flag(command);
  }

  void add_run() {
    CLI::App& command =
        add(app, "run", "Run a preset. Any of its keys is also a flag", run_command);
    command.add_option("preset", arguments_.name, "A YAML file, or the name of a listed preset")
        ->required();
    const auto add_override = [&](const std::string& flag, const std::string& start) {
      return command.add_option(flag)->take_all()->each(
          [this, start](const std::string& text) { arguments_.overrides.push_back(start + text); });
    };
    add_override("--set", "")
        ->description("Overrides a key; sweep.KEY takes YAML")
        ->type_name("KEY=VALUE");
    for (const Setting& setting : all_settings()) {
      const std::string name(setting.name);
      const auto set_true = [this, name] { arguments_.overrides.push_back(name + "=true"); };
      CLI::Option* option = setting.holds<bool>() ? command.add_flag_callback("--" + name, set_true)
                                                  : add_override("--" + name, name + "=");
      option->allow_extra_args(setting.holds<PictureFiles>());
      if (name == "shard") {
        option->description(std::string(setting.help))->type_name("I/N");
      } else {
        option->group("");
      }
    }
    command.add_flag("--dry-run", arguments_.dry_run,
                     "Check everything, and say how many pictures, how long and how large");
    add_slurm(command);
    add_json_flag(command);
    add(app, "presets", "List the presets", list_presets_command)
        .add_flag("--schema", arguments_.schema, "Print their JSON Schema instead");
  }

  void add_serve() {
    CLI::App& command = add(app, "serve", "Serve A1111's and OpenAI's picture APIs", serve_command);
    server::ServerSettings& settings = arguments_.server;
    command.add_option("--port", settings.port, "The port to listen on; 0 takes a free one")
        ->check(CLI::Range(0, 65535))
        ->capture_default_str();
    command
        .add_option(
            "--host", settings.host,
            str("The address to listen on; any but a loopback one needs ", server::kTokenVariable))
        ->capture_default_str();
    command
        .add_option("--allow-origin", settings.origins,
                    "A value of the Origin header that is let in")
        ->allow_extra_args(false);
    command
        .add_option("--max-queue", settings.max_queue,
                    "How many jobs may wait behind the running one")
        ->check(CLI::Range(0, 1000))
        ->capture_default_str();
    add_settings(command, {"model", "vae", "text-encoder", "fast", "device", "dtype", "vae-dtype",
                           "threads", "memory-limit", "idle-unload", "graphs", "preview-decoder"});
  }

  void add_doctor() {
    CLI::App& command =
        add(app, "doctor", "Check the devices, the driver and the kernels", doctor_command);
    command.add_flag("--gpu", arguments_.check_gpu,
                     "Also run seeded networks on the card, and compare them with the CPU");
    add_settings(command, {"device", "size"});
    add_json_flag(command);
  }

  void add_bench() {
    CLI::App& command = add(app, "bench", "Time a guided step and a VAE decode", bench_command);
    BenchOptions& options = arguments_.bench;
    add_settings(command,
                 {"model", "size", "device", "dtype", "eager", "threads", "tuning", "untuned"});
    command
        .add_option("--architecture", options.architecture, "A full-size model with seeded weights")
        ->type_name("sd15|sd21|sdxl|klein4b")
        ->excludes("--model");
    command.add_option("--repeats", options.repeats, "How many timed runs to take the median of")
        ->check(CLI::Range(1, 1000));
    command.add_option("--tensors", options.tensors, "Save the inputs and outputs as safetensors")
        ->type_name("FILE");
    add_json_flag(command);
  }

  void add_models() {
    CLI::App& models = *app.add_subcommand("models", "List, inspect, download and export models");
    models.require_subcommand(1);
    add_json_flag(add(models, "list", "Show your models, and published ones that suit this machine",
                      list_models_command));

    CLI::App& inspect = add(models, "inspect", "Say what a model, a LoRA, an embedding or a VAE is",
                            inspect_model_command);
    CLI::App& save = add(models, "export", "Save a model as a diffusers folder", export_command);
    for (CLI::App* command : {&inspect, &save}) {
      add_setting(*command, find_setting("model"), "model")->required();
      add_settings(*command, {"family", "prediction", "variant", "text-encoder", "vae", "overlay",
                              "overlay-ignore", "lora"});
    }
    add_json_flag(inspect);
    add_settings(save, {"sampler", "schedule", "dtype"});
    add_output(save, "DIR", "The folder to make");

    CLI::App& pull =
        add(models, "pull", "Download a model into the Hugging Face cache", pull_command);
    pull.add_option("name", arguments_.name, "Its name, as owner/model")->required();
    pull.add_option("files", arguments_.files, "Only these files, of any repository");
    pull.add_flag("--update", arguments_.update, "Move to the hub's newest version of it");

    for (CLI::App* command :
         {&add(models, "add-folder", "Use the models of a folder, an A1111 or a ComfyUI in place",
               add_folder_command),
          &add(models, "remove-folder", "Stop using a folder; nothing in it is deleted",
               remove_folder_command)}) {
      command->add_option("folder", arguments_.name)->required();
    }
  }

  void add_quantize() {
    CLI::App& command =
        add(app, "quantize", "Save a model's weights as a smaller GGUF", quantize_command);
    add_required_positional(command, "model", "model,--model");
    add_settings(command, {"to", "component", "output", "overwrite", "check", "variant",
                           "text-encoder", "vae", "device", "dtype", "threads"});
    command.get_option("--component")
        ->type_name("unet|transformer|text")
        ->description(
            "Which network of a folder to quantise; the UNet or the transformer if unset");
    command.get_option("--output")->description("A .gguf file, or a folder; this one if unset");
    command.get_option("--overwrite")->description("Replace the file if it exists");
    command.get_option("--check")->description("Only report the size that the file would have");
    add_json_flag(command);
  }

  void add_graph() {
    CLI::App& graph = *app.add_subcommand("graph", "Compile graphs, and look into saved ones");
    graph.require_subcommand(1);
    CLI::App& compile =
        add(graph, "compile", "Compile and save a model's graphs", compile_graphs_command);
    add_all_settings(compile, CompileRequest(), {"vae", "size", "eager", "eager-unet", "eager-vae"},
                     Scope::Job);
    const auto add_size = [this](const std::string& text) {
      Request request;
      find_setting("size").assign(request, text);
      arguments_.compile.sizes.push_back(request.size.value());
    };
    compile.add_option("--size", "The pictures' sizes")
        ->type_name("WxH")
        ->expected(1, -1)
        ->allow_extra_args()
        ->take_all()
        ->each(add_size);
    compile.add_option(
        "--tokens", arguments_.compile.tokens,
        "The prompts' length: 77, 154 and so on for CLIP, or any for a language model");
    compile.add_flag("--vae", arguments_.compile.with_vae, "The VAE's graphs too");
    add_output(compile, "DIR", "The folder to save in");
    add_json_flag(compile);

    for (CLI::App* command :
         {&add(graph, "list", "Name the saved graphs", list_graphs_command),
          &add(graph, "inspect", "Check and describe saved graphs", inspect_graphs_command)}) {
      command->add_option("path", arguments_.name, "A folder of graphs, or one file")->required();
      add_json_flag(*command);
    }
  }

  void add_tune() {
    CLI::App& command = add(app, "tune", "Find the fastest kernels for this device", tune_command);
    add_all_settings(command, TuneRequest(),
                     {"vae", "with-vae", "eager", "eager-unet", "eager-vae", "untuned"});
    add_setting(command, find_setting("with-vae"), "--vae");
    command.get_option("--output")->description("The tuning file; the device's own if unset");
    command.get_option("--overwrite")->description("Search again where there is a record");
    add_json_flag(command);
  }

  Console& console_;
  Arguments arguments_;
  AnyRequest request_;
};

}  // namespace

void run_command_line(int argc, char** argv, Console& console) {
  CommandLine line(console);
  Texts words = join_record_words({argv + std::min(argc, 1), argv + argc});
  // CLI11 takes the words from the back.
  std::ranges::reverse(words);
  try {
    line.app.parse(words);
  } catch (const CLI::Success& success) {
    line.app.exit(success);
    return;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what(), "; --help lists what is allowed.");
  }
  if (line.app.get_subcommands().empty()) {
    throw InputError("A command is needed, such as generate; --help lists them.");
  }
}

}  // namespace overpaint
