// What the engine tells its client, declared once for both programs. docs/protocol.md says when
// each reply is sent, and reply_json.h converts them. A field that is added later must be optional,
// since an older engine does not send it.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string_view>
#include <tuple>

#include "settings/request.h"

/// Lists the fields of a struct that travel as JSON. A field's name is its key, without any
/// trailing underscore. An empty std::optional has no key.
#define OVERPAINT_JSON_FIELDS(...)                              \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__; \
  auto fields() { return std::tie(__VA_ARGS__); }               \
  auto fields() const { return std::tie(__VA_ARGS__); }

namespace overpaint {
namespace reply {

/// An optional that is written as null when it is empty.
template <class T>
struct Nullable : std::optional<T> {
  using std::optional<T>::optional;
  Nullable(std::optional<T> value = {}) : std::optional<T>(std::move(value)) {}
};

/// An optional struct whose keys are written among its parent's. It is read if its first key is
/// set.
template <class T>
struct Flattened : std::optional<T> {
  using std::optional<T>::optional;
  Flattened(std::optional<T> value = {}) : std::optional<T>(std::move(value)) {}
};

struct Hello {
  int protocol = 0;
  std::string version = {};
  OVERPAINT_JSON_FIELDS(protocol, version)
};

struct Progress {
  /// download, scan, survey, embed, tune, quantize, prepare, train, save, load, text, encode,
  /// upscale, denoise or decode.
  std::string stage;
  /// The file or component concerned, if any.
  std::string subject = {};
  /// Counts bytes for a download and steps for denoising. A total of 0 means unknown.
  int64_t done = 0, total = 0;
  std::optional<double> seconds_left = {};
  /// While a step runs in tiles: the one that has begun, counted from 1, and their number.
  std::optional<int64_t> tile = {}, tiles = {};
  OVERPAINT_JSON_FIELDS(stage, subject, done, total, seconds_left, tile, tiles)

  /// The share of the work that is done, from 0 to 1. `total` must be known.
  double share() const;
  /// Counts one more as done, and estimates the time left from the seconds that all have taken.
  void advance(double seconds);

  /// Returns a text such as "Step 3 of 20, 8 s left".
  std::string text() const;
};

struct Notice {
  std::string text = {};
  OVERPAINT_JSON_FIELDS(text)
};

/// A file on the hub that a job needs.
struct Download {
  /// The name that the job `pull` takes.
  std::string name = {}, title = {};
  int64_t bytes = 0;
  /// Set if the licence restricts the file's use, as a sentence.
  std::optional<std::string> restriction = {};
  OVERPAINT_JSON_FIELDS(name, title, bytes, restriction)
};

struct Failed {
  std::string error = {};
  /// True for an InputError, which the user can fix.
  bool wrong_input = false;
  /// Set if the job can succeed once these files have been downloaded.
  std::optional<std::vector<Download>> downloads = {};
  OVERPAINT_JSON_FIELDS(error, wrong_input, downloads)
};

struct Empty {
  OVERPAINT_JSON_FIELDS()
};

struct MemoryUse {
  int64_t before = 0, after = 0, peak = 0;
  OVERPAINT_JSON_FIELDS(before, after, peak)
};

/// A stage that is entered several times sums its seconds, and its memory spans all of them.
struct Stage {
  double seconds = 0;
  MemoryUse host_memory = {}, gpu_memory = {};
  OVERPAINT_JSON_FIELDS(seconds, host_memory, gpu_memory)
};

using Stages = std::map<std::string, Stage>;

/// Returns 0 for a stage that the model does not have.
inline double seconds_of(const Stages& stages, const std::string& name) {
  return stages.contains(name) ? stages.at(name).seconds : 0;
}

/// A compiled graph: its cache key, and how it was obtained.
struct Graph {
  std::string network = {}, architecture = {};
  int width = 0, height = 0, batch = 0, tokens = 0;
  std::string family = {}, dtype = {}, origin = {};
  double seconds = 0;
  int64_t ops = 0, working_bytes = 0;
  /// Set if the job saved the graph.
  std::optional<std::string> file = {};
  OVERPAINT_JSON_FIELDS(network, architecture, width, height, batch, tokens, family, dtype, origin,
                        seconds, ops, working_bytes, file)
};

struct Graphs {
  std::vector<Graph> graphs = {};
  OVERPAINT_JSON_FIELDS(graphs)
};

/// A part of a prompt whose tokens have one weight. A break travels as the string "BREAK".
struct Phrase {
  std::string text = {};
  double weight = 1;
  bool is_break = false;
  OVERPAINT_JSON_FIELDS(text, weight)
};

struct ParsedPrompt {
  struct Lora {
    std::string name = {};
    double weight = 1;
    OVERPAINT_JSON_FIELDS(name, weight)
  };
  std::vector<Phrase> phrases = {};
  std::vector<Lora> loras = {};
  Texts warnings = {};
  int64_t tokens = 0, chunks = 0;
  OVERPAINT_JSON_FIELDS(phrases, loras, warnings, tokens, chunks)
};

struct ParsedPrompts {
  ParsedPrompt prompt = {}, negative = {};
  OVERPAINT_JSON_FIELDS(prompt, negative)
};

struct Generation {
  struct Reading {
    std::vector<Phrase> prompt = {}, negative = {};
    OVERPAINT_JSON_FIELDS(prompt, negative)
  };
  /// The resolved settings of the first picture.
  Request settings = {};
  Stages stages = {};
  std::vector<Graph> graphs = {};
  Reading reading = {};
  /// A PNG for each picture, and then their latents if the request saves them.
  std::vector<Blob> attachments = {};
  OVERPAINT_JSON_FIELDS(settings, stages, graphs, reading)
};

/// Where a request's sampling would start.
struct FirstStep {
  /// The noise's share of the sample, from 0 to 1.
  double sigma = 0;
  /// How many steps would run.
  int64_t steps = 0;
  OVERPAINT_JSON_FIELDS(sigma, steps)
};

struct Description {
  struct Network {
    int64_t tensors = 0, parameters = 0;
    std::set<std::string> types = {};
    /// The type that most of the parameters are stored in, and the size of all in their files.
    std::optional<std::string> format = {};
    std::optional<int64_t> bytes = {};
    OVERPAINT_JSON_FIELDS(tensors, parameters, types, format, bytes)
  };
  std::string name = {}, kind = "checkpoint";
  /// A basis says how the engine decided on the family or the prediction type.
  std::string family = {}, family_basis = {}, prediction = {}, prediction_basis = {};
  bool inpainting = false, has_vae = false;
  int native_side = 0;
  int64_t context_width = 0;
  std::map<std::string, Network> networks = {};
  std::string description = {};
  Texts remarks = {};
  Request defaults = {};
  /// A picture's sides must be multiples of this; 8 if unset.
  std::optional<int> size_step = {};
  /// The names of the generate settings that apply to the model; all of them if unset.
  std::optional<Texts> settings = {};
  /// The guidance at or below which the negative prompt is not used; 1 if unset.
  std::optional<double> guidance_off = {};
  OVERPAINT_JSON_FIELDS(name, kind, family, family_basis, prediction, prediction_basis, inpainting,
                        has_vae, native_side, context_width, networks, description, remarks,
                        defaults, size_step, settings, guidance_off)
};

struct Catalogue {
  struct Model {
    std::string name = {}, title = {}, licence = {};
    /// The approximate size of the download.
    int64_t bytes = 0;
    bool installed = false;
    /// Clauses on what the licence does not allow, and on whether this machine can hold the model.
    std::optional<std::string> restriction = {}, fit = {};
    /// Set with `fit`, which only the large models have.
    std::optional<bool> can_run = {};
    OVERPAINT_JSON_FIELDS(name, title, licence, bytes, installed, restriction, fit, can_run)
  };
  /// A ControlNet, an IP-Adapter, an upscaler or a preview decoder.
  struct Control {
    std::string name = {}, title = {}, licence = {};
    int64_t bytes = 0;
    /// As in a LibraryEntry.
    std::string kind = {};
    int64_t context_width = 0;
    bool installed = false;
    OVERPAINT_JSON_FIELDS(name, title, licence, bytes, kind, context_width, installed)
  };
  std::string device = {}, default_ = {};
  std::vector<Model> models = {};
  /// Why the GPU cannot be used; empty if it can, or if there is none.
  std::string why_cpu = {};
  std::optional<std::vector<Control>> controls = {};
  /// The upscalers and the preview decoders.
  std::optional<std::vector<Control>> additions = {};
  OVERPAINT_JSON_FIELDS(device, default_, models, why_cpu, controls, additions)
};

struct LibraryEntry {
  std::string name = {};
  /// The name that a LoRA was trained under. Only older engines leave it unset.
  std::optional<std::string> alias = {};
  /// The source is a path, or a name on the hub.
  std::string source = {}, kind = {}, family = {};
  /// A LoRA or an embedding fits the models whose text states have this width; 0 if unknown.
  int64_t context_width = 0;
  /// Why the file cannot be used; empty if it can.
  std::string problem = {};
  int64_t bytes = 0;
  std::string triggers = {}, description = {};
  double weight = 1;
  OVERPAINT_JSON_FIELDS(name, alias, source, kind, family, context_width, problem, bytes, triggers,
                        description, weight)
};

struct Library {
  std::vector<std::filesystem::path> folders = {};
  std::vector<LibraryEntry> files = {};
  Texts problems = {};
  /// Set if the job ran out of time: how many files are not listed yet.
  std::optional<int64_t> unread = {};
  OVERPAINT_JSON_FIELDS(folders, files, problems, unread)
};

struct Thumbnail {
  /// One PNG, which is empty if the model has no preview.
  std::vector<Blob> attachments = {};
  OVERPAINT_JSON_FIELDS()
};

struct Hint {
  /// One PNG.
  std::vector<Blob> attachments = {};
  OVERPAINT_JSON_FIELDS()
};

struct Selection {
  /// The model's estimate of how well the mask fits the object, from 0 to about 1.
  double score = 0;
  /// A black and white PNG, unless the request had neither a point nor a box.
  std::vector<Blob> attachments = {};
  OVERPAINT_JSON_FIELDS(score)
};

struct Pull {
  std::string kind = {}, family = {};
  /// Set for a single file, and then its kind and family are the ones that are written.
  Flattened<LibraryEntry> entry = {};
  /// Set if the job asked for an update: whether there was a newer commit.
  std::optional<bool> updated = {};
  OVERPAINT_JSON_FIELDS(kind, family, entry, updated)
};

struct Weights {
  /// A hash of the content of the files that the settings name.
  std::string weights = {};
  OVERPAINT_JSON_FIELDS(weights)
};

struct Status {
  struct Component {
    std::string name = {}, title = {};
    /// offline, host or device.
    std::string state = {};
    bool resident = false;
    std::string dtype = {};
    int64_t bytes = 0;
    bool pinned = false;
    /// Why the weights were last loaded or evicted.
    std::string reason = {};
    /// The type that most of the weights are stored in, and the size of all in their files.
    std::optional<std::string> format = {};
    std::optional<int64_t> stored_bytes = {};
    /// Set if the weights do not fit on their device: the value of the setting `to` that suits it.
    std::optional<std::string> quantize_to = {};
    OVERPAINT_JSON_FIELDS(name, title, state, resident, dtype, bytes, pinned, reason, format,
                          stored_bytes, quantize_to)
  };
  struct Memory {
    /// Only a GPU has a name.
    std::optional<std::string> name = {};
    int64_t total = 0, free = 0, ours = 0;
    OVERPAINT_JSON_FIELDS(name, total, free, ours)
  };
  std::vector<int64_t> jobs = {};
  std::vector<Component> components = {};
  std::vector<Graph> graphs = {};
  int64_t arena = 0, host_memory = 0;
  Memory host = {};
  Nullable<Memory> gpu = {};
  OVERPAINT_JSON_FIELDS(jobs, components, graphs, arena, host_memory, host, gpu)
};

struct Tuning {
  struct Dispatch {
    std::string name = {}, network = {};
    int count = 0;
    /// The kernel that runs without tuning, and the fastest one.
    std::string usual = {}, kernel = {};
    double seconds_before = 0, seconds_after = 0;
    /// False if the result was already in the file.
    bool searched = false;
    OVERPAINT_JSON_FIELDS(name, network, count, usual, kernel, seconds_before, seconds_after,
                          searched)
  };
  std::string file = {};
  std::vector<Dispatch> dispatches = {};
  /// How many dispatches remain untuned.
  int64_t left = 0;
  OVERPAINT_JSON_FIELDS(file, dispatches, left)
};

struct Quantisation {
  std::string file = {}, format = {};
  /// The network that the file is an overlay for; unset if the model could not be opened.
  std::optional<std::string> component = {};
  int64_t bytes_before = 0, bytes = 0;
  /// How many tensors have each type.
  std::map<std::string, int64_t> types = {};
  /// The relative error of the latents after one step; unset if it was not measured.
  std::optional<double> step_error = {};
  OVERPAINT_JSON_FIELDS(file, format, component, bytes_before, bytes, types, step_error)

  /// Returns a sentence on the sizes and the error.
  std::string text() const;
};

/// docs/embeddings.md explains the counts.
struct Embedding {
  struct Captions {
    int64_t found = 0, missing = 0, empty = 0, too_long = 0, duplicate = 0, pending = 0;
    OVERPAINT_JSON_FIELDS(found, missing, empty, too_long, duplicate, pending)
  };
  struct Files {
    int64_t missing = 0, damaged = 0, stale = 0, current = 0, foreign = 0;
    OVERPAINT_JSON_FIELDS(missing, damaged, stale, current, foreign)
  };
  struct Caption {
    std::string key = {}, caption = {};
    int64_t tokens = 0;
    /// The picture's path, why the caption cannot be read, and the end that does not fit.
    std::optional<std::string> picture = {}, problem = {}, cut_off = {};
    OVERPAINT_JSON_FIELDS(key, caption, tokens, picture, problem, cut_off)
  };
  struct Work {
    int64_t written = 0, encoded = 0;
    double seconds = 0;
    OVERPAINT_JSON_FIELDS(written, encoded, seconds)
  };
  Captions captions = {};
  Files files = {};
  int64_t bytes_needed = 0;
  Nullable<int64_t> bytes_free = {};
  std::set<int64_t> unfinished_parts = {};
  /// A check has a preview and perhaps a conflict; any other job has its work.
  std::optional<std::vector<Caption>> preview = {};
  /// With a preview: the first captions that are missing, empty or too long.
  std::optional<std::vector<Caption>> flagged = {};
  std::optional<std::string> conflict = {};
  Flattened<Work> work = {};
  std::optional<std::string> index = {};
  /// Only the first problems are listed.
  int64_t problem_count = 0;
  Texts problems = {};
  Stages stages = {};
  OVERPAINT_JSON_FIELDS(captions, files, bytes_needed, bytes_free, unfinished_parts, preview,
                        flagged, conflict, work, index, problem_count, problems, stages)
};

/// A check has only a forecast. Any other job has a result, and pairs if it prepared them.
struct Training {
  struct Forecast {
    int64_t steps = 0, done = 0;
    OVERPAINT_JSON_FIELDS(steps, done)
  };
  struct Pairs {
    int64_t pairs = 0, held_out = 0, encoded = 0, problem_count = 0;
    Texts problems = {};
    OVERPAINT_JSON_FIELDS(pairs, held_out, encoded, problem_count, problems)
  };
  struct Result {
    std::string checkpoint = {}, log = {};
    int64_t step = 0;
    double held_out_loss = 0, seconds_per_step = 0;
    OVERPAINT_JSON_FIELDS(checkpoint, log, step, held_out_loss, seconds_per_step)
  };
  Flattened<Forecast> forecast = {};
  Flattened<Pairs> pairs = {};
  Flattened<Result> result = {};
  OVERPAINT_JSON_FIELDS(forecast, pairs, result)
};

}  // namespace reply

using reply::Progress;

}  // namespace overpaint
