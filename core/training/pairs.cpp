#include "training/pairs.h"

#include <ATen/ops/stack.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "base/job_lock.h"
#include "batch/datasets.h"
#include "media/framing.h"
#include "settings/settings.h"
#include "training/standalone_vae.h"
#include "weights/safetensors.h"

namespace overpaint {
namespace {

constexpr size_t kPicturesForEachHeldOut = 20;
constexpr size_t kMaxHeldOut = 64;
constexpr size_t kMaxListedProblems = 100;

fs::path pair_file(const fs::path& folder, const std::string& name) {
  return folder / "pairs" / (name + ".safetensors");
}

/// Encodes a picture into a pair of latents: with two VAEs, or with one VAE at two sizes.
class PairMaker {
 public:
  PairMaker(const PairsRequest& request, Observer& observer)
      : source_(request.vae.value(), convert_request<Request>(request), observer),
        size_(source_size_of(request)) {
    if (request.to_vae)
      other_.emplace(*request.to_vae, convert_request<Request>(request), observer);
    const double scale = request.scale.value_or(1);
    target_size_ = {static_cast<int>(std::lround(size_.width * scale)),
                    static_cast<int>(std::lround(size_.height * scale))};
    for (const auto& [size, step] : {std::pair(size_, source_.format().size_factor),
                                     {target_size_, target().format().size_factor}}) {
      if (size.width % step != 0 || size.height % step != 0)
        throw InputError("The sides of ", size.text(), " must be multiples of ", step,
                         " for this VAE.");
    }
    if (request.scale && target_size_ == size_) throw InputError("A scale must be above 1.");
  }

  /// Describes everything that a pair depends on, other than its picture.
  std::string recipe() const {
    const std::string source = source_.digest();
    return str(source, " ", other_ ? other_->digest() : source, " ", size_.text(), " ",
               target_size_.text());
  }

  Json shapes() {
    const auto shape = [](const LatentFormat& vae, Size size) {
      return Json{vae.channels, size.height / vae.size_factor, size.width / vae.size_factor};
    };
    return {{"source", shape(source_.format(), size_)},
            {"target", shape(target().format(), target_size_)}};
  }

  Tensors encode(const Picture& picture) {
    const Picture large = cover(picture, target_size_);
    const auto planes = [](const at::Tensor& x) { return x[0].permute({2, 0, 1}).contiguous(); };
    return {{"source", planes(source_.encode(fit(large, size_, "stretch")))},
            {"target", planes(target().encode(large))}};
  }

 private:
  StandaloneVae& target() { return other_ ? *other_ : source_; }

  StandaloneVae source_;
  std::optional<StandaloneVae> other_;
  Size size_;
  Size target_size_;
};

/// Lists the input's pictures, except those in the `output` folder, which are a run's previews.
std::vector<fs::path> pictures_in(const fs::path& input, const fs::path& output,
                                  Observer& observer) {
  std::error_code ignored;
  const bool is_same_folder = fs::equivalent(output, input, ignored);
  std::vector<fs::path> pictures;
  const auto left_out = each_picture_in(input, [&](const fs::path& path) {
    if (is_same_folder || !fs::equivalent(path.parent_path(), output, ignored))
      pictures.push_back(path);
  });
  if (left_out) observer.notice(*left_out);
  return pictures;
}

bool is_intact_pair(const fs::path& file) try {
  return fs::exists(file) && open_safetensors(file).has("target");
} catch (const InputError&) {
  return false;
}

std::string pair_name(const std::string& recipe, const PictureFile& picture) {
  return sha256_text(recipe + sha256_text(*picture.bytes)).substr(0, 24);
}

/// Returns the pairs that the folder's index lists, or none if it has no readable index.
std::set<std::string> listed_pairs(const fs::path& folder) try {
  const Pairs pairs(folder);
  std::set<std::string> names(pairs.training.begin(), pairs.training.end());
  names.insert(pairs.held_out.begin(), pairs.held_out.end());
  return names;
} catch (const InputError&) {
  return {};
}

/// Refuses a job that would keep under half of the folder's pairs, as it must have other data.
void refuse_other_data(const fs::path& folder, const std::vector<fs::path>& pictures,
                       const std::string& recipe, Observer& observer) {
  std::set<std::string> lost = listed_pairs(folder);
  const size_t total = lost.size();
  for (auto path = pictures.begin(); path != pictures.end() && 2 * lost.size() > total; ++path) {
    throw_if_cancelled(observer.stop());
    try {
      lost.erase(pair_name(recipe, read_picture_file(*path)));
    } catch (const InputError&) {
      continue;  // prepare_pairs reports the unreadable picture later.
    }
  }
  if (2 * lost.size() <= total) return;
  throw InputError("The folder ", folder, " holds ", counted(lost.size(), "pair"),
                   " of other pictures, VAEs or sizes: choose another folder, or set overwrite.");
}

}  // namespace

Size source_size_of(const PairSettings& request) {
  return request.size.value_or(request.scale ? Size{512, 512} : Size{256, 256});
}

bool is_built_in_vae(const std::string& name) {
  return name == kStarterModel || name == "v1" || name == "xl";
}

reply::Training::Pairs prepare_pairs(const PairsRequest& request, const fs::path& folder,
                                     Observer& observer) {
  if (!request.input || !request.vae || request.to_vae.has_value() == request.scale.has_value())
    throw InputError("Pairs need a folder of pictures, a VAE, and either a second VAE or a scale.");
  const std::vector<fs::path> pictures =
      pictures_in(*request.input, request.output.value_or(folder), observer);
  PairMaker maker(request, observer);
  if (request.check == true) return {};
  const std::string recipe = maker.recipe();
  const auto lock = JobLock::try_lock(folder / ".pairs.json.lock");
  if (!lock) throw InputError("Another job is preparing pairs in ", folder, ": let it finish.");
  if (request.overwrite != true) refuse_other_data(folder, pictures, recipe, observer);
  make_folder(folder / "pairs");

  Texts names;
  Texts problems;
  int64_t encoded = 0;
  const Stopwatch stopwatch;
  for (Progress progress{"prepare", "", 0, std::ssize(pictures)}; const fs::path& path : pictures) {
    throw_if_cancelled(observer.stop());
    ++progress.done;
    std::optional<Picture> picture;
    try {
      const PictureFile file = read_picture_file(path);
      const std::string name = pair_name(recipe, file);
      if (!is_intact_pair(pair_file(folder, name))) picture = decode_picture(file);
      names.push_back(name);
    } catch (const InputError& error) {
      observer.problem(problems.emplace_back(error.what()));
    }
    if (!picture) continue;
    observer.progress(progress);
    lock->require_held();
    save_safetensors(pair_file(folder, names.back()), maker.encode(*picture));
    progress.seconds_left = stopwatch.seconds() / static_cast<double>(++encoded) *
                            static_cast<double>(progress.total - progress.done);
  }
  // Names are hashes, so sorting shuffles them, and a duplicate is never trained on and held out.
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (names.size() < 2) {
    throw InputError("Training needs at least two different pictures, and ",
                     fs::path(*request.input), " has ", names.size(), ".");
  }
  for (const std::string& name : names) {
    if (!fs::exists(pair_file(folder, name)))
      throw Error("The pair ", pair_file(folder, name),
                  " was removed while the job ran: run it again.");
  }
  const auto held = static_cast<ptrdiff_t>(
      std::clamp<size_t>(names.size() / kPicturesForEachHeldOut, 1, kMaxHeldOut));
  const std::string vae = request.to_vae.value_or(*request.vae);
  const bool is_path = fs::exists(vae) && !is_built_in_vae(vae);
  write_file(folder / Pairs::kIndex,
             json_file_text({{"version", Pairs::kVersion},
                             {"kind", request.scale ? "upscaler" : "interposer"},
                             {"target_vae", is_path ? fs::absolute(vae).string() : vae},
                             {"shapes", maker.shapes()},
                             {"held_out", Texts(names.begin(), names.begin() + held)},
                             {"training", Texts(names.begin() + held, names.end())}}));
  const size_t problem_count = problems.size();
  problems.resize(std::min(problem_count, kMaxListedProblems));
  return {std::ssize(names), held, encoded, static_cast<int64_t>(problem_count), problems};
}

Pairs::Pairs(const fs::path& folder) : folder_(folder) {
  if (!fs::exists(folder / kIndex)) {
    throw InputError("The folder ", folder, " has no ", kIndex,
                     ": let overpaint adapter prepare finish first.");
  }
  const Config index = Config::read(folder / kIndex);
  index.require_version(kVersion);
  const std::string kind_name = index["kind"].text();
  if (kind_name != "upscaler" && kind_name != "interposer")
    index["kind"].reject("must be upscaler or interposer");
  kind = kind_name == "upscaler" ? Adapter::Kind::Upscaler : Adapter::Kind::Interposer;
  target_vae = index["target_vae"].text();
  for (const auto& [key, names] : {std::pair("training", &training), {"held_out", &held_out}}) {
    for (const Config& name : index[key].items()) names->push_back(name.text());
    if (names->empty()) index[key].reject("must name a pair");
  }
  for (const auto& [key, shape] :
       {std::pair("source", &source_shape_), {"target", &target_shape_}}) {
    for (const Config& size : index["shapes"][key].spread(3)) shape->push_back(size.integer());
  }
  fingerprint = sha256_text(join(training) + join(held_out)).substr(0, 16);
}

Pairs::Batch Pairs::read(std::span<const std::string> names, c10::Device device) const {
  std::vector<at::Tensor> sources;
  std::vector<at::Tensor> targets;
  for (const std::string& name : names) {
    const WeightSource file = open_safetensors(pair_file(folder_, name));
    file.require({{"source", source_shape_}, {"target", target_shape_}});
    sources.push_back(file.read({"source", source_shape_}));
    targets.push_back(file.read({"target", target_shape_}));
  }
  return {at::stack(sources).to(device), at::stack(targets).to(device)};
}

}  // namespace overpaint
