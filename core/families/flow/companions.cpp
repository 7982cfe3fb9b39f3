#include "families/flow/companions.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "families/flow/file_parts.h"
#include "models/catalogue.h"
#include "models/folder_files.h"
#include "models/hub/cache.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "models/missing_files.h"
#include "weights/weights_file.h"

namespace overpaint::flow {
namespace {

struct PublishedFile {
  std::string label;
  std::string repository;
  std::string path;
  int64_t bytes;

  std::string name() const { return str(repository, "/", path); }
};

/// From the largest to the smallest.
std::vector<PublishedFile> published_files(const Companion& companion) {
  std::vector<PublishedFile> files{
      {"Qwen3 4B", "Comfy-Org/z_image_turbo", "split_files/text_encoders/qwen_3_4b.safetensors",
       8'040'000'000},
      {"Qwen3 4B", "Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q8_0.gguf", 4'280'000'000},
      {"Qwen3 4B", "Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf", 2'500'000'000},
      {"Qwen3 8B", "Comfy-Org/flux2-klein-9B", "split_files/text_encoders/qwen_3_8b.safetensors",
       16'380'000'000},
      {"Qwen3 8B", "Qwen/Qwen3-8B-GGUF", "Qwen3-8B-Q8_0.gguf", 8'710'000'000},
      {"Qwen3 8B", "Qwen/Qwen3-8B-GGUF", "Qwen3-8B-Q4_K_M.gguf", 5'030'000'000},
      {"Qwen3-VL 4B", "Comfy-Org/Krea-2", "text_encoders/qwen3vl_4b_fp8_scaled.safetensors",
       5'240'000'000},
      {"Qwen3-VL 8B", "Comfy-Org/Qwen-Image-2.1", "text_encoders/qwen3vl_8b_bf16.safetensors",
       17'530'000'000},
      {kFlux1Vae, "Comfy-Org/z_image_turbo", "split_files/vae/ae.safetensors", 335'000'000},
      {kFlux2Vae, "Comfy-Org/flux2-dev", "split_files/vae/flux2-vae.safetensors", 336'000'000},
      {kQwenVae, "Comfy-Org/Krea-2", "vae/qwen_image_vae.safetensors", 254'000'000},
      {kQwen21Vae, "Comfy-Org/Qwen-Image-2.1", "vae/qwen_image_2.1_vae_bf16.safetensors",
       680'000'000}};
  std::erase_if(files, [&](const PublishedFile& file) { return file.label != companion.label; });
  return files;
}

/// The largest that fits on this machine, or else the smallest.
std::optional<PublishedFile> published_file(const Companion& companion) {
  const std::vector<PublishedFile> files = published_files(companion);
  for (const PublishedFile& file : files) {
    if (fits_on(best_device(), file.bytes) || &file == &files.back()) return file;
  }
  return std::nullopt;
}

/// The files beside the transformer, and in the companion's folder of the same installation.
Texts files_near(const fs::path& transformer, FileKind kind) {
  constexpr int kLevelsUp = 3;
  fs::path folder = fs::absolute(transformer).parent_path();
  std::vector folders{folder};
  for (int level = 0; level < kLevelsUp; ++level, folder = folder.parent_path()) {
    for (const std::string& name : kind == FileKind::Vae
                                       ? Texts{"vae", "VAE"}
                                       : Texts{"text_encoders", "text_encoder", "clip"})
      folders.push_back(folder / name);
  }
  Texts files;
  for (const fs::path& each : folders) {
    std::error_code missing;
    for (const fs::path& path : fs::directory_iterator(each, missing)) {
      if (has_weights_extension(path)) files.push_back(path);
    }
  }
  return files;
}

/// Prefers the published file's name, and otherwise the first in the alphabet.
std::optional<std::string> best_of(Texts names, const Companion& companion) {
  // SD3's VAE has the shapes of FLUX.1's, and other latents.
  std::erase_if(names, [](const std::string& name) {
    return contains(lower_case(library_name(name)), "sd3");
  });
  const auto published = published_file(companion);
  const auto best = std::ranges::min_element(names, {}, [&](const std::string& name) {
    return std::pair(!published || library_name(name) != library_name(published->path), name);
  });
  return best == names.end() ? std::nullopt : std::optional(*best);
}

std::optional<std::string> find_companion(const Companion& companion, const fs::path& transformer,
                                          Observer& observer) {
  Texts near = files_near(transformer, companion.kind);
  std::erase_if(near, [&](const std::string& path) {
    const Identity identity = identify(path);
    return identity.kind != companion.kind || identity.family != companion.label;
  });
  if (auto best = best_of(near, companion)) return best;
  Texts listed;
  for (const reply::LibraryEntry& entry : scan_library(observer).files) {
    if (entry.kind == name_of(companion.kind) && entry.family == companion.label)
      listed.push_back(entry.source);
  }
  if (auto best = best_of(listed, companion)) return best;
  for (const PublishedFile& file : published_files(companion)) {
    if (is_downloaded(file.name())) return file.name();
  }
  return std::nullopt;
}

std::string flag_for(const Companion& companion) {
  return companion.kind == FileKind::Vae ? "--vae" : "--text-encoder";
}

[[noreturn]] void report_missing(const std::vector<Companion>& missing, const std::string& family,
                                 const fs::path& transformer) {
  std::string message = str("The ", family, " transformer ", transformer, " needs ");
  std::string advice;
  std::vector<reply::Download> downloads;
  for (const Companion& companion : missing) {
    message += str(advice.empty() ? "" : " and ", companion.phrase());
    const auto file = published_file(companion);
    advice += str(" ", flag_for(companion), " ", file ? file->name() : "FILE");
    if (file)
      downloads.push_back(
          {file->name(), companion.phrase(), file->bytes, licence_warning(file->repository)});
  }
  throw MissingFiles(str(message, ", which no model folder has. Add", advice,
                         downloads.empty() ? "." : " to download what is missing."),
                     downloads);
}

/// Returns the part of a file that should be the companion.
WeightSource open_part(const fs::path& path, const Companion& wanted, const std::string& family) {
  FileParts parts = FileParts::split(open_weights_file(path));
  WeightSource part = std::move(wanted.kind == FileKind::Vae ? parts.vae : parts.text_encoder);
  require_companion(part, wanted, family);
  return part;
}

}  // namespace

std::string Companion::phrase() const {
  return str("the ", label, kind == FileKind::Vae ? " VAE" : " text encoder");
}

Texts find_companions(const std::vector<Companion>& companions, const std::string& family,
                      const fs::path& transformer, Observer& observer) {
  Texts names;
  std::vector<Companion> missing;
  for (const Companion& companion : companions) {
    names.push_back(find_companion(companion, transformer, observer).value_or(""));
    if (names.back().empty()) missing.push_back(companion);
  }
  if (!missing.empty()) report_missing(missing, family, transformer);
  return names;
}

TextEncoder open_text_encoder(const std::string& name, const Companion& wanted,
                              const std::string& family, Observer& observer) {
  const Location location = locate(name, wanted.kind, observer);
  if (!location.folder) return TextEncoder::of_file(open_part(location.file, wanted, family));
  TextEncoder encoder = TextEncoder::of_folder(*location.folder);
  require_companion(encoder.weights, wanted, family);
  return encoder;
}

Autoencoder open_autoencoder(const std::string& name, const Companion& wanted,
                             const std::string& family, Observer& observer) {
  const Location location = locate(name, wanted.kind, observer);
  if (!location.folder) return Autoencoder::of_file(open_part(location.file, wanted, family));
  ModelFiles& files = *location.folder;
  const std::string folder = files.find({"model_index.json"}) ? "vae/" : "";
  require_companion(standard_autoencoder(read_weights(files, folder)), wanted, family);
  return Autoencoder::of_folder(files, folder);
}

void require_companion(const WeightSource& weights, const Companion& wanted,
                       const std::string& family) {
  const Companion found{wanted.kind, wanted.kind == FileKind::Vae ? autoencoder_label(weights)
                                                                  : text_encoder_label(weights)};
  if (found.label == wanted.label) return;
  const auto file = published_file(wanted);
  throw InputError("", family, " needs ", wanted.phrase(),
                   file ? str(", such as ", fs::path(file->path).filename().string()) : "",
                   ", and ", weights.origin,
                   found.label.empty() ? " does not hold it" : " holds " + found.phrase(), ".");
}

}  // namespace overpaint::flow
