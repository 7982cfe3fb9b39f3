#include "batch/batch.h"

#include <iomanip>
#include <numeric>

#include "base/errors.h"
#include "batch/datasets.h"
#include "batch/record.h"

namespace overpaint {
namespace {

/// A lower rank means that the setting costs more to change between pictures.
int cost_rank(const Axis& axis) {
  const Scope scope = find_setting(axis.name).scope;
  if (scope == Scope::Model || axis.name.ends_with("dtype") || axis.name.starts_with("eager") ||
      axis.name == "device")
    return 0;
  if (scope == Scope::Addition &&
      (!FieldPath::parse(axis.name) || find_setting(axis.name).path == PathKind::PathOrName))
    return 1;
  if (axis.name == "size") return 2;
  if (axis.name.starts_with("prompt") || axis.name == "negative" || axis.name == "clip-skip")
    return 3;
  return axis.name == "image" || axis.name.starts_with("mask") || axis.name == "fit" ? 4 : 5;
}

constexpr std::string_view kCaptionMark = "{caption}";

bool asks_for_caption(const Request& request) {
  return contains(request.prompt.value_or(""), kCaptionMark) ||
         contains(request.negative.value_or(""), kCaptionMark);
}

std::string with_caption(std::string text, const std::string& caption) {
  for (size_t at = 0; (at = text.find(kCaptionMark, at)) != std::string::npos; at += caption.size())
    text.replace(at, kCaptionMark.size(), caption);
  return text;
}

constexpr const char* kNoCaption =
    "The prompt has {caption}, but there is no caption to put there: give an image and a "
    "caption-suffix, such as .txt.";

/// Puts the text of the image's caption file into the item's prompts. Throws InputError.
void add_caption(BatchItem& item) {
  BatchRequest& request = item.request;
  const bool is_asked_for = asks_for_caption(request);
  if (!request.caption_suffix || item.image.empty()) {
    if (is_asked_for) throw InputError(kNoCaption);
    return;
  }
  const fs::path file = file_beside(item.image, *request.caption_suffix);
  LineReader lines(file);
  const std::string caption = first_line_as_caption(lines, file);
  const std::string prompt = request.prompt.value_or("");
  if (is_asked_for) {
    request.prompt = with_caption(prompt, caption);
    if (request.negative) request.negative = with_caption(*request.negative, caption);
  } else {
    request.prompt = prompt.empty() ? caption : caption + ", " + prompt;
  }
  if (caption.empty() && is_asked_for)
    throw InputError("The prompt has {caption}, but the first line of ", file, " is empty.");
  if (lines.next_nonblank()) {
    item.notice = str("Only the first line of ", file, " is used as the caption.");
  } else if (caption.empty()) {
    item.notice = str("The caption in ", file, " is empty.");
  }
}

}  // namespace

Request BatchItem::load() const {
  if (!problem.empty()) throw InputError("", problem);
  Request loaded = request;
  if (!image.empty()) loaded.image = read_picture_file(image);
  if (!mask.empty()) loaded.mask = read_picture_file(mask);
  load_pictures(loaded);
  return loaded;
}

Batch::Batch(Preset preset) : preset_(std::move(preset)) {
  Json& settings = preset_.settings;
  const std::string output = settings.value("output", preset_.name);
  settings["output"] = output_pattern(output);
  expand_prompts();
  expand_pictures();
  const auto request = settings_from_json<BatchRequest>(settings);
  if (const int count = request.count.value_or(request.batch.value_or(1)); count > 1)
    preset_.set_axis({"count", range_values(1, count, 1), false});
  for (const char* name : {"count", "batch", "shard", "check", "parts"}) settings.erase(name);
  double pictures = 1;
  for (const Axis& axis : preset_.axes) pictures *= static_cast<double>(axis.values.size());
  if (pictures > kMaxBatchPictures)
    throw InputError("The batch has ", std::setprecision(15), pictures,
                     " pictures, over the limit of ", kMaxBatchPictures, ".");
  check_suffixes(request);
  upgrades_ = std::make_shared<const KeyUpgrades>(folder());
  // The default seed is a hash of the output path, so that reruns and shards agree on it.
  const std::string place = (preset_.output_root / output).lexically_normal();
  choose_seeds_and_names(request, std::stoul(sha256_text(place).substr(0, 8), nullptr, 16));
}

bool Batch::has_setting(const std::string& setting) const {
  return preset_.settings.contains(setting) ||
         std::ranges::count(preset_.axes, setting, &Axis::name) > 0;
}

void Batch::check_suffixes(const BatchRequest& request) {
  bool wants_caption = asks_for_caption(request);
  for (const Axis& axis : preset_.axes) {
    if (axis.name != "prompt" && axis.name != "negative") continue;
    for (const std::string& text : axis.values) wants_caption |= contains(text, kCaptionMark);
  }
  if (wants_caption && !(has_setting("image") && request.caption_suffix))
    throw InputError(kNoCaption);
  for (const char* suffix : {"caption-suffix", "mask-suffix"}) {
    if (has_setting(suffix) && !has_setting("image"))
      preset_.notices.push_back(str("The ", suffix, " has no effect without an image."));
  }
  if (has_setting("image") && has_setting("mask") && request.mask_suffix)
    preset_.notices.emplace_back(
        "The mask is not used, since mask-suffix gives each image its own.");
}

void Batch::expand_prompts() {
  if (!preset_.settings.contains("prompt-file")) return;
  const fs::path file = preset_.settings["prompt-file"].get<std::string>();
  Axis axis{"prompt", {}, false};
  LineReader lines(file);
  while (const std::optional<std::string> line = lines.next_nonblank()) {
    if (std::ssize(axis.values) > kMaxBatchPictures) break;
    axis.values.push_back(clean_caption(*line, [&] { return lines.place(); }));
  }
  if (axis.values.empty()) throw InputError("The file ", file, " holds no prompt.");
  preset_.set("prompt", {});
  preset_.axes.insert(preset_.axes.begin(), std::move(axis));
}

void Batch::expand_pictures() {
  const auto listed = std::ranges::find(preset_.axes, "image", &Axis::name);
  const bool is_axis = listed != preset_.axes.end();
  if (!is_axis && !preset_.settings.contains("image")) return;
  const Texts sources =
      is_axis ? listed->values : Texts{preset_.settings["image"].get<std::string>()};
  const std::string mask_suffix = preset_.settings.value("mask-suffix", "");
  const std::string own_outputs = folder() / "";
  Axis axis{"image", {}, is_axis && listed->is_swept};
  for (const std::string& source : sources) {
    if (!fs::is_directory(source)) {
      axis.values.push_back(source);
      continue;
    }
    if (fs::path(source) / "" == own_outputs)
      throw InputError("The output must not be the folder of pictures itself, ", fs::path(source),
                       ".");
    if (sources.size() == 1) picture_root_ = source;
    const auto left_out = each_picture_in(source, [&](const fs::path& picture) {
      const bool is_output =
          picture.string().starts_with(own_outputs) && !source.starts_with(own_outputs);
      if (!is_output && (mask_suffix.empty() || !picture.string().ends_with(mask_suffix)))
        axis.values.push_back(picture);
    });
    if (left_out) preset_.notices.push_back(*left_out);
  }
  if (axis.values.empty())
    throw InputError("There is no picture in ", fs::path(sources.front()), ".");
  if (is_axis) return preset_.set_axis(std::move(axis));
  preset_.set("image", picture_root_.empty() ? Json(sources.front()) : Json());
  if (!picture_root_.empty()) preset_.axes.insert(preset_.axes.begin(), std::move(axis));
}

Batch Batch::thaw(const Config& frozen) {
  frozen.require_version(kVersion);
  // `freeze` always writes the output pattern, and the rest of this class relies on it.
  frozen["settings"]["output"].text();
  Batch batch;
  batch.preset_ = {.name = frozen["name"].text(),
                   .settings = parse_json(frozen["settings"].spelling(), "a batch"),
                   .output_root = frozen["output_root"].text()};
  batch.picture_root_ = frozen["picture_root"].text();
  for (const Config& stored : frozen["axes"].items()) {
    Axis& axis = batch.preset_.axes.emplace_back(
        Axis{stored["name"].text(), {}, stored["swept"].flag(true)});
    for (const Config& value : stored["values"].items()) axis.values.push_back(value.text());
    if (axis.values.empty()) stored["values"].reject("must not be empty");
  }
  // A batch of version 1 lists no outputs, because all of them have their default path.
  if (const Config outputs = frozen["outputs"]; outputs.is_set()) {
    for (const Config& output : outputs.items())
      batch.outputs_[output["index"].integer({}, 0)] = output["path"].text();
  }
  batch.upgrades_ = std::make_shared<const KeyUpgrades>(batch.folder());
  return batch;
}

Json Batch::freeze() const {
  Json axes = Json::array();
  for (const Axis& axis : preset_.axes)
    axes.push_back({{"name", axis.name}, {"values", axis.values}, {"swept", axis.is_swept}});
  Json outputs = Json::array();
  for (const auto& [index, path] : outputs_)
    outputs.push_back({{"index", index}, {"path", path.string()}});
  return {{"version", kVersion},
          {"name", preset_.name},
          {"settings", preset_.settings},
          {"axes", axes},
          {"outputs", outputs},
          {"output_root", preset_.output_root.string()},
          {"picture_root", picture_root_.string()}};
}

int64_t Batch::size() const {
  int64_t pictures = 1;
  for (const Axis& axis : preset_.axes) pictures *= std::ssize(axis.values);
  return pictures;
}

std::vector<size_t> Batch::positions_of(int64_t index) const {
  std::vector<size_t> positions(preset_.axes.size());
  for (size_t axis = positions.size(); axis-- > 0; index /= std::ssize(preset_.axes[axis].values)) {
    positions[axis] = index % preset_.axes[axis].values.size();
  }
  return positions;
}

int64_t Batch::index_in_turn(int64_t turn) const {
  const std::vector<Axis>& axes = preset_.axes;
  std::vector<size_t> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](size_t axis) { return std::pair(cost_rank(axes[axis]), axis); });
  std::vector<int64_t> positions(axes.size());
  for (const size_t axis : order)
    positions[axis] =
        std::exchange(turn, turn / std::ssize(axes[axis].values)) % std::ssize(axes[axis].values);
  int64_t index = 0;
  for (size_t axis = 0; axis < axes.size(); ++axis)
    index = index * std::ssize(axes[axis].values) + positions[axis];
  return index;
}

BatchItem Batch::unnamed_item(int64_t index) const {
  Json settings = preset_.settings;
  uint64_t repeat = 0;
  for (size_t at = 0; const size_t position : positions_of(index)) {
    const Axis& axis = preset_.axes[at++];
    if (axis.name == "count") repeat = position;
    if (axis.name != "count" && !axis.values[position].empty())
      settings[axis.name] = axis.values[position];
  }
  BatchItem item{index, {}, settings.value("image", ""), settings.value("mask", "")};
  settings.erase("image");
  settings.erase("mask");
  read_settings_with_paths(settings, item.request);
  if (!(item.request.variation_strength > 0)) item.request.variation_seed.reset();
  Request& picture = item.request;
  picture = nth_picture(picture, repeat);
  if (item.request.mask_suffix && !item.image.empty())
    item.mask = file_beside(item.image, *item.request.mask_suffix);
  item.upgrades = upgrades_;
  return item;
}

OutputName Batch::output_name(int64_t index) const {
  return {unnamed_item(index), preset_, picture_root_};
}

std::string Batch::number_text(int64_t number) const {
  return str(std::setw(static_cast<int>(str(size()).size())), std::setfill('0'), number);
}

BatchItem Batch::unread_item(int64_t index) const {
  BatchItem item = unnamed_item(index);
  item.output = outputs_.contains(index)
                    ? outputs_.at(index)
                    : OutputName(item, preset_, picture_root_).path(number_text(index + 1), false);
  return item;
}

BatchItem Batch::item(int64_t index) const {
  BatchItem item = unread_item(index);
  try {
    add_caption(item);
  } catch (const InputError& error) {
    item.problem = error.what();
  }
  set_keys(item, preset_.axes);
  return item;
}

fs::path Batch::folder() const {
  const std::string pattern = preset_.settings.at("output");
  return (preset_.output_root / pattern.substr(0, pattern.find('{')))
      .lexically_normal()
      .parent_path();
}

int64_t Batch::columns() const {
  return preset_.axes.empty() ? 1 : std::ssize(preset_.axes.back().values);
}

std::string Batch::label(size_t axis, size_t position) const {
  const auto& [name, values, is_swept] = preset_.axes[axis];
  if (name == "count") return "#" + values[position];
  return name == "image" || name == "prompt" ? value_label(name, values[position])
                                             : name + " " + value_label(name, values[position]);
}

std::string Batch::column_label(int64_t column) const {
  return preset_.axes.empty() ? "" : label(preset_.axes.size() - 1, column);
}

std::string Batch::row_label(int64_t row) const {
  const std::vector<size_t> positions = positions_of(row * columns());
  Texts labels;
  for (size_t axis = 0; axis + 1 < positions.size(); ++axis)
    labels.push_back(label(axis, positions[axis]));
  return join(labels, "\n");
}

}  // namespace overpaint
