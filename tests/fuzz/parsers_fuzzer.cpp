// The libFuzzer targets. The variable FUZZED_PARSER names one, and run.py runs each in turn.
// A parser may accept its input or throw InputError. Anything else is a fault.
#include <ATen/core/Tensor.h>

#include <QCoreApplication>
#include <QImage>
#include <fstream>

#include "batch/record.h"
#include "batch/training_run.h"
#include "embed/items.h"
#include "embed/stamp.h"
#include "media/mask_file.h"
#include "media/other_tools.h"
#include "media/parameters.h"
#include "parsers.h"
#include "presets/preset.h"
#include "protocol/message.h"
#include "runtime/tuning.h"
#include "text/kohya_text.h"
#include "text/tokenizer.h"
#include "weights/lora_file.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

using parsers::require;

/// Saves the bytes in the working folder, for a parser that takes a path.
fs::path saved_as(const char* name, const std::string& bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return fs::absolute(name);
}

void fuzz_weights_file(const std::string& bytes) {
  const WeightSource source = open_weights_file(saved_as("weights.pt", bytes));
  LoraFile::sort(source).context_width();
  for (const auto& [name, tensor] : source.tensors) {
    // A view with strides of 0 can be far larger than its file.
    if (tensor.elements() <= 10'000) require(tensor.read().numel() == tensor.elements());
  }
}

void fuzz_tokenizer(const std::string& bytes) {
  static const fs::path folder = resource_folder() / "starter/tokenizer";
  static const Tokenizer tokenizer(Vocabulary::read(folder / "vocab.json", folder / "merges.txt"),
                                   "!");
  const int length = 77;
  require(tokenizer.window(tokenizer.encode(bytes), length).ids.size() == length);
  tokenizer.windows(tokenizer.encode_as_transformers(cleaned_as_kohya(bytes)), length, 3);
}

/// A preset that is accepted must be accepted again after it has been saved.
void fuzz_preset(const std::string& bytes) {
  const std::string yaml = preset_yaml(load_preset(saved_as("preset.yaml", bytes)));
  // A long range is saved as a list, which may be over the limit on a preset's size.
  if (std::ssize(yaml) > kMebibyte / 16) return;
  try {
    load_preset(saved_as("copy.yaml", yaml));
  } catch (const InputError& error) {
    throw std::logic_error(str("A saved preset is refused. ", error.what(), "\n", yaml));
  }
}

/// Each line is one KEY=VALUE of the command line.
void fuzz_overrides(const std::string& bytes) {
  static const fs::path preset = saved_as("base.yaml", "steps: 4\nlora: [ink]\n");
  Texts overrides;
  std::istringstream lines(bytes);
  for (std::string line; std::getline(lines, line);) overrides.push_back(line);
  load_preset(preset, overrides);
}

void fuzz_settings(const std::string& bytes) {
  settings_to_json(settings_from_config(Config::parse(bytes, "the input")));
}

/// The stream arrives in two pieces, and each message must survive being framed again.
void fuzz_framing(const std::string& bytes) {
  MessageReader reader;
  const size_t half = bytes.size() / 2;
  for (const std::string& piece : {bytes.substr(0, half), bytes.substr(half)}) {
    reader.feed(piece);
    while (const std::optional<Message> message = reader.next()) {
      MessageReader second_reader;
      second_reader.feed(frame(*message));
      require(frame(second_reader.next().value()) == frame(*message));
    }
  }
}

void fuzz_request(const std::string& bytes) {
  read_request({"generate", 1, parse_json(bytes, "the input"), {make_blob(""), make_blob("")}});
}

void fuzz_picture(const std::string& bytes) try {
  const PictureFile file{"picture", make_blob(bytes)};
  const QImage image = read_image(file);
  read_provenance(file, image);
  const Picture picture = from_qimage(image);
  require(std::ssize(picture.rgb) == 3 * picture.size.area());
} catch (const std::bad_alloc&) {
  // run.py makes large allocations fail, since a large picture would only take time.
  return;
}

void fuzz_mask(const std::string& bytes) try {
  const Picture picture{{8, 6}, std::vector<uint8_t>(size_t{8} * 6 * 3, 128)};
  const Mask mask = read_mask_file({"mask", make_blob(bytes)}, picture).mask;
  require(mask.size == picture.size && std::ssize(mask.levels) == picture.size.area());
} catch (const std::bad_alloc&) {
  return;
}

/// Metadata is read without decoding, so that a change need not leave the pixels valid.
void fuzz_exif(const std::string& bytes) {
  read_provenance({"picture", make_blob(bytes)}, QImage());
}

void fuzz_other_tools(const std::string& bytes) {
  read_dream(bytes);
  read_json_settings(bytes, "a description");
}

/// The file's extension chooses the parser.
auto fuzz_captions(const char* file_name) {
  return [file_name](const std::string& bytes) {
    EmbedRequest request;
    request.input = saved_as(file_name, bytes);
    each_caption_item(request, [](const CaptionItem&) {});
  };
}

void fuzz_frozen_batch(const std::string& bytes) {
  const Batch batch = Batch::thaw(Config::parse(bytes, "the input"));
  require(batch.size() > 0);
  for (const int64_t turn : {int64_t{0}, batch.size() - 1})
    batch.unread_item(batch.index_in_turn(turn));
  batch.column_label(0);
  batch.row_label(0);
}

void fuzz_output_record(const std::string& bytes) {
  const KeyUpgrades upgrades(saved_as(".overpaint-keys.json", bytes).parent_path());
  for (const char* name : {"output.png", "output.json"})
    OutputRecord::read(saved_as(name, bytes), upgrades);
}

void fuzz_embedding_stamp(const std::string& bytes) {
  const fs::path file = saved_as("embedding.npy", bytes);
  condition_of(file, std::string(24, '0'), true);
  origin_of(file);
  read_if_sound(file);
}

const std::map<std::string, std::function<void(const std::string&)>>& fuzz_targets() {
  static const std::map<std::string, std::function<void(const std::string&)>> targets{
      {"safetensors", parsers::safetensors},
      {"gguf", parsers::gguf},
      {"pickle", parsers::pickle},
      {"weights-file", fuzz_weights_file},
      {"prompt", parsers::prompt},
      {"tokenizer", fuzz_tokenizer},
      {"graph", parsers::graph},
      {"tuning", [](const std::string& bytes) { Tuning::read(saved_as("tuning.json", bytes)); }},
      {"preset", fuzz_preset},
      {"overrides", fuzz_overrides},
      {"settings", fuzz_settings},
      {"framing", fuzz_framing},
      {"request", fuzz_request},
      {"picture", fuzz_picture},
      {"tga", fuzz_picture},
      {"tiff", fuzz_picture},
      {"mask", fuzz_mask},
      {"exif", fuzz_exif},
      {"parameters", read_parameters},
      {"other-tools", fuzz_other_tools},
      {"csv", fuzz_captions("captions.csv")},
      {"tsv", fuzz_captions("captions.tsv")},
      {"jsonl", fuzz_captions("captions.jsonl")},
      {"list", fuzz_captions("pictures.txt")},
      {"frozen-list", fuzz_captions("input.items")},
      {"frozen-batch", fuzz_frozen_batch},
      {"output-record", fuzz_output_record},
      {"embedding-stamp", fuzz_embedding_stamp},
      {"training-log",
       [](const std::string& bytes) { TrainingRun(saved_as("run.csv", bytes)).read_log(); }},
  };
  return targets;
}

}  // namespace
}  // namespace overpaint

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  // Qt finds its picture plugins through the application.
  new QCoreApplication(*argc, *argv);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  static const auto target = overpaint::fuzz_targets().at(std::getenv("FUZZED_PARSER"));
  target(std::string(data, size));
  return 0;
} catch (const overpaint::InputError&) {
  return 0;
}
