#include "batch/batch.h"

#include <QString>
#include <iomanip>
#include <numeric>
#include <set>

#include "base/errors.h"
#include "base/lines.h"
#include "batch/datasets.h"
#include "media/parameters.h"

namespace overpaint {
namespace {

/// The settings whose change costs most come first.
int cost_rank(const Axis& axis) {
  const Scope scope = find_setting(axis.name).scope;
  if (scope == Scope::Model || axis.name.ends_with("dtype") || axis.name.starts_with("eager") ||
      axis.name == "device")
    return 0;
  if (scope == Scope::Addition) return 1;
  if (axis.name == "size") return 2;
  if (axis.name.starts_with("prompt") || axis.name == "negative" || axis.name == "clip-skip")
    return 3;
  return axis.name == "image" || axis.name.starts_with("mask") || axis.name == "fit" ? 4 : 5;
}

std::string short_form(const std::string& setting, const std::string& value) {
  if (value.empty()) return "none";
  const Setting& declared = find_setting(setting);
  if (declared.holds<PictureFile>()) return fs::path(value).stem();
  const bool is_file = declared.choices.empty() &&
                       (declared.scope == Scope::Model || declared.scope == Scope::Addition);
  return is_file ? model_label(value.starts_with('/') && contains(value, ":")
                                   ? fs::path(value).filename().string()
                                   : value)
                 : value;
}

/// Text from a setting can neither leave its folder nor hide the file.
std::string file_name_part(const std::string& text) {
  constexpr size_t kMostBytes = 80;
  QString part = QString::fromStdString(text).simplified();
  for (QChar& letter : part) {
    if (letter < ' ' || QString(R"(/\:*?"<>|)").contains(letter)) letter = '_';
  }
  part.truncate(kMostBytes);
  while (part.toStdString().size() > kMostBytes ||
         (!part.isEmpty() && part.back().isHighSurrogate()))
    part.chop(1);
  return (part.startsWith('.') || part.isEmpty() ? '_' + part : part).toStdString();
}

}  // namespace

Request BatchItem::load() const {
  if (!problem.empty()) throw InputError("", problem);
  Request loaded = request;
  if (!image.empty()) loaded.image = read_picture_file(image);
  if (!mask.empty()) loaded.mask = read_picture_file(mask);
  return loaded;
}

Batch::Batch(Preset preset) : preset_(std::move(preset)) {
  Json& settings = preset_.settings;
  const std::string output = settings.value("output", preset_.name);
  if (lower_case(output).ends_with(".jpg") || lower_case(output).ends_with(".webp"))
    throw InputError("The output must be a folder or end in .png, not ", output, ".");
  settings["output"] =
      lower_case(output).ends_with(".png") ? output : (fs::path(output) / "{index}.png").string();
  expand_prompts();
  expand_pictures();
  const Request request = settings_from_json(settings);
  // Drawn from where it writes, so that a second run and every shard go on with the same ones.
  const uint64_t own_seed = std::stoul(
      sha256_text((preset_.output_root / output).lexically_normal().string()).substr(0, 8), nullptr,
      16);
  if (!request.seed) settings["seed"] = own_seed;
  if (!request.variation_seed) settings["variation-seed"] = own_seed + 1;
  if (const int count = request.count.value_or(request.batch.value_or(1)); count > 1)
    preset_.set_axis({"count", range_values(1, count, 1), false});
  for (const char* name : {"count", "batch", "shard", "check", "parts"}) settings.erase(name);
  double pictures = 1;
  for (const Axis& axis : preset_.axes) pictures *= static_cast<double>(axis.values.size());
  if (pictures > kMostBatchPictures)
    throw InputError("The batch has ", std::setprecision(15), pictures,
                     " pictures, over the limit of ", kMostBatchPictures, ".");
  check_names();
}

void Batch::expand_prompts() {
  if (!preset_.settings.contains("prompt-file")) return;
  const fs::path file = preset_.settings["prompt-file"].get<std::string>();
  Axis axis{"prompt", {}, false};
  LineReader lines(file);
  while (const std::optional<std::string> line = lines.next()) {
    if (std::ssize(axis.values) > kMostBatchPictures) break;
    if (!trimmed(*line).empty())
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
    each_picture_in(source, [&](const fs::path& picture) {
      const bool is_output =
          picture.string().starts_with(own_outputs) && !source.starts_with(own_outputs);
      if (!is_output && (mask_suffix.empty() || !picture.string().ends_with(mask_suffix)))
        axis.values.push_back(picture);
    });
  }
  if (axis.values.empty())
    throw InputError("There is no picture in ", fs::path(sources.front()), ".");
  if (is_axis) return preset_.set_axis(std::move(axis));
  preset_.set("image", picture_root_.empty() ? Json(sources.front()) : Json());
  if (!picture_root_.empty()) preset_.axes.insert(preset_.axes.begin(), std::move(axis));
}

void Batch::check_names() const {
  std::set<std::string> names;
  for (int64_t index = 0; index < size(); ++index) {
    const fs::path output = unread_item(index).output;
    if (names.insert(output).second) continue;
    throw InputError("Two pictures would both be saved as ", output,
                     ": put {index}, or each setting that varies, in the output's name.");
  }
}

Batch Batch::thaw(const Config& frozen) {
  frozen.require_version(kVersion);
  Batch batch;
  batch.preset_ = {frozen["name"].text(),
                   "",
                   "generate",
                   parse_json(frozen["settings"].spelling(), "a batch"),
                   {},
                   frozen["output_root"].text()};
  batch.picture_root_ = frozen["picture_root"].text();
  for (const Config& stored : frozen["axes"].items()) {
    Axis& axis = batch.preset_.axes.emplace_back(
        Axis{stored["name"].text(), {}, stored["swept"].flag(true)});
    for (const Config& value : stored["values"].items()) axis.values.push_back(value.text());
    if (axis.values.empty()) stored["values"].reject("must not be empty");
  }
  return batch;
}

Json Batch::freeze() const {
  Json axes = Json::array();
  for (const Axis& axis : preset_.axes)
    axes.push_back({{"name", axis.name}, {"values", axis.values}, {"swept", axis.is_swept}});
  return {{"version", kVersion},
          {"name", preset_.name},
          {"settings", preset_.settings},
          {"axes", axes},
          {"output_root", preset_.output_root.string()},
          {"picture_root", picture_root_.string()}};
}

int64_t Batch::size() const {
  int64_t pictures = 1;
  for (const Axis& axis : preset_.axes) pictures *= std::ssize(axis.values);
  return pictures;
}

std::vector<size_t> Batch::places_of(int64_t index) const {
  std::vector<size_t> places(preset_.axes.size());
  for (size_t axis = places.size(); axis-- > 0; index /= std::ssize(preset_.axes[axis].values)) {
    places[axis] = index % preset_.axes[axis].values.size();
  }
  return places;
}

int64_t Batch::index_in_turn(int64_t turn) const {
  const std::vector<Axis>& axes = preset_.axes;
  std::vector<size_t> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](size_t axis) { return std::pair(cost_rank(axes[axis]), axis); });
  std::vector<int64_t> places(axes.size());
  for (const size_t axis : order)
    places[axis] =
        std::exchange(turn, turn / std::ssize(axes[axis].values)) % std::ssize(axes[axis].values);
  int64_t index = 0;
  for (size_t axis = 0; axis < axes.size(); ++axis)
    index = index * std::ssize(axes[axis].values) + places[axis];
  return index;
}

BatchItem Batch::unread_item(int64_t index) const {
  Json settings = preset_.settings;
  uint64_t repeat = 0;
  for (size_t at = 0; const size_t place : places_of(index)) {
    const Axis& axis = preset_.axes[at++];
    if (axis.name == "count") repeat = place;
    if (axis.name != "count" && !axis.values[place].empty())
      settings[axis.name] = axis.values[place];
  }
  BatchItem item{index, {}, settings.value("image", ""), settings.value("mask", "")};
  for (const auto& [name, values] : settings.items()) {
    const Setting& setting = find_setting(name);
    for (const Json& value : values) {
      if (!setting.holds<PictureFile>()) setting.assign(item.request, bare_text(value));
    }
  }
  if (!(item.request.variation_strength > 0)) item.request.variation_seed.reset();
  item.request = nth_picture(std::move(item.request), repeat);
  if (item.request.mask_suffix && !item.image.empty())
    item.mask = file_beside(item.image, *item.request.mask_suffix);
  item.output = (preset_.output_root / output_name(item)).lexically_normal();
  return item;
}

BatchItem Batch::item(int64_t index) const {
  BatchItem item = unread_item(index);
  Request& request = item.request;
  try {
    if (request.caption_suffix && !item.image.empty()) {
      const std::string caption = read_caption(file_beside(item.image, *request.caption_suffix));
      std::string prompt = request.prompt.value_or("");
      request.prompt = replace_first(prompt, "{caption}", caption) ? prompt
                       : prompt.empty()                            ? caption
                                                                   : caption + ", " + prompt;
    }
  } catch (const InputError& error) {
    item.problem = error.what();
  }
  Json deciding = settings_to_json(request);
  for (const Setting& setting : all_settings()) {
    const bool is_swept = std::ranges::count(preset_.axes, setting.name, &Axis::name) > 0;
    const bool is_idle =
        setting.scope == Scope::Engine && !is_swept && !setting.name.ends_with("dtype");
    if (is_idle || setting.scope == Scope::Job) deciding.erase(std::string(setting.name));
  }
  item.key = sha256_text(str(json_text(deciding), item.image.filename(), file_stamp(item.image),
                             file_stamp(item.mask)))
                 .substr(0, 24);
  return item;
}

std::string Batch::output_name(const BatchItem& item) const {
  const std::string pattern = item.request.output.value();
  const Json settings = settings_to_json(item.request);
  std::string name;
  size_t at = 0;
  for (size_t open = 0; (open = pattern.find('{', at)) != std::string::npos;) {
    const size_t close = pattern.find('}', open);
    if (close == std::string::npos) break;
    const std::string key = pattern.substr(open + 1, close - open - 1);
    name += pattern.substr(at, open - at);
    at = close + 1;
    if (key == "index") {
      name +=
          str(std::setw(static_cast<int>(str(size()).size())), std::setfill('0'), item.index + 1);
    } else if (key == "image" && !item.image.empty()) {
      name += (picture_root_.empty() ? item.image.filename()
                                     : item.image.lexically_relative(picture_root_))
                  .replace_extension();
    } else if (key == "mask" && !item.mask.empty()) {
      name += item.mask.stem();
    } else if (settings.contains(key) || std::ranges::count(preset_.axes, key, &Axis::name) > 0) {
      Texts parts;
      for (const Json& value : settings.value(key, Json())) {
        parts.push_back(short_form(key, value.is_string()         ? value.get<std::string>()
                                        : value.is_number_float() ? exact_text(value)
                                                                  : json_text(value)));
      }
      name += file_name_part(parts.empty() ? "none" : join(parts, "+"));
    } else {
      throw InputError("The output's name has {", key,
                       "}, which is neither {index} nor a setting that the preset gives.");
    }
  }
  return name + pattern.substr(at);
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

std::string Batch::label(size_t axis, size_t place) const {
  const auto& [name, values, is_swept] = preset_.axes[axis];
  if (name == "count") return "#" + values[place];
  return name == "image" || name == "prompt" ? short_form(name, values[place])
                                             : name + " " + short_form(name, values[place]);
}

std::string Batch::column_label(int64_t column) const {
  return preset_.axes.empty() ? "" : label(preset_.axes.size() - 1, column);
}

std::string Batch::row_label(int64_t row) const {
  const std::vector<size_t> places = places_of(row * columns());
  Texts labels;
  for (size_t axis = 0; axis + 1 < places.size(); ++axis)
    labels.push_back(label(axis, places[axis]));
  return join(labels, "\n");
}

}  // namespace overpaint
