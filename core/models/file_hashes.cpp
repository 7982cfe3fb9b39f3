#include "models/file_hashes.h"

#include <utility>

#include "base/content_hash.h"
#include "base/errors.h"
#include "base/system.h"
#include "models/lora.h"

namespace overpaint {
namespace {

constexpr size_t kModelHashDigits = 10;
constexpr size_t kLoraHashDigits = 12;

bool is_hex_digits(const std::string& text, size_t fewest) {
  return text.size() >= fewest && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string cached_sha256(const fs::path& path, int64_t offset, Observer& observer) {
  const fs::path real = fs::weakly_canonical(path);
  // The hub's cache names each large file by its hash.
  if (offset == 0 && real.parent_path().filename() == "blobs" && is_hex_digits(real.filename(), 64))
    return real.filename();
  return content_hash(path, observer.stop(), offset);
}

/// A1111 takes the hash that kohya's trainer recorded. Failing that, it hashes a safetensors file
/// without its header, which editing the metadata would change, and any other file whole.
std::string lora_hash(const std::string& name, const Model& model, Observer& observer) {
  // The notices on this file were sent when the LoRA was applied.
  Observer quiet(observer.stop());
  const WeightSource lora = open_lora(name, model, quiet);
  const std::string recorded = lower_case(lora.note("sshs_model_hash"));
  if (is_hex_digits(recorded, kLoraHashDigits)) return recorded.substr(0, kLoraHashDigits);
  const fs::path& path = lora.files.begin()->first;
  int64_t offset = 0;
  if (lower_case(path.extension().string()) == ".safetensors") {
    const ReadOnlyFile file(path);
    uint64_t header_bytes = 0;
    file.read(0, &header_bytes, sizeof header_bytes);
    // A pickle may have been given this extension.
    if (std::cmp_less(header_bytes, file.size())) offset = 8 + static_cast<int64_t>(header_bytes);
  }
  return cached_sha256(path, offset, observer).substr(0, kLoraHashDigits);
}

std::vector<fs::path> weight_files_of(const WeightSource& weights) {
  std::vector<fs::path> files;
  for (const auto& [path, stamp] : weights.files) {
    if (path.extension() != ".json" && path.extension() != ".yaml") files.push_back(path);
  }
  return files;
}

void hash_model_and_vae(ResourceHashes& hashes, const Model& model, const Request& request,
                        Observer& observer) {
  const auto short_hash = [&](const fs::path& path) {
    return cached_sha256(path, 0, observer).substr(0, kModelHashDigits);
  };
  const auto files_of = [&](const std::string& network) {
    return model.weights.contains(network) ? weight_files_of(model.weights.at(network))
                                           : std::vector<fs::path>();
  };
  // A checkpoint is the file that holds both the UNet and a text encoder. A folder has none.
  const std::vector<fs::path> text =
      files_of(model.weights.contains("text_encoder") ? "text_encoder" : "text_encoder_2");
  std::vector<fs::path> checkpoints;
  std::ranges::set_intersection(files_of("unet"), text, std::back_inserter(checkpoints));
  // A lone transformer counts too, unlike the one file in a diffusers folder.
  const std::vector<fs::path> transformers = files_of("transformer");
  if (transformers.size() == 1 &&
      !transformers.front().filename().string().starts_with("diffusion_pytorch_model"))
    checkpoints = transformers;
  if (checkpoints.size() == 1) hashes.model = short_hash(checkpoints.front());
  const std::vector<fs::path> vaes = files_of("vae");
  if (vaes.size() == 1 && (request.vae || (!checkpoints.empty() && vaes != checkpoints)))
    hashes.vae = short_hash(vaes.front());
}

}  // namespace

ResourceHashes resource_hashes(const Model& model, const Request& request,
                               const std::vector<LoraChoice>& tagged, Observer& observer) {
  // Each LoRA's name in the request, and its name in the picture's metadata.
  std::vector<std::pair<std::string, std::string>> loras;
  loras.reserve(tagged.size());
  for (const LoraChoice& lora : tagged) loras.emplace_back(lora.name, lora.name);
  for (const std::string& lora : request.loras.value_or(Texts())) {
    const std::string name = LoraChoice::parse(lora).name;
    loras.emplace_back(name, model_label(name));
  }

  // Finding a LoRA again may search the library, which a series of pictures should not pay for.
  std::vector<size_t> versions;
  versions.reserve(model.weights.size());
  for (const auto& [name, weights] : model.weights) versions.push_back(weights.version());
  const std::tuple key(request.vae, versions, loras);
  thread_local std::pair<std::remove_const_t<decltype(key)>, ResourceHashes> last;
  if (key == last.first) return last.second;

  ResourceHashes hashes;
  try {
    for (const auto& [name, label] : loras)
      hashes.loras.emplace_back(label, lora_hash(name, model, observer));
    hash_model_and_vae(hashes, model, request, observer);
    if (!model.files_are_unchanged()) throw InputError("The model's file changed while in use.");
  } catch (const Error& error) {
    observer.notice(str(error.what(), " So the picture records no hashes of its files."));
    return {};
  }
  last = {key, hashes};
  return hashes;
}

}  // namespace overpaint
