#include "pipelines/reference_pictures.h"

#include "media/decoding.h"
#include "vision/pixels.h"

namespace overpaint {

void ReferencePictures::load(Request& request, const Model& model, const JobContext& job) {
  if (request.references && request.references->empty()) request.references.reset();
  if (!request.references) return entries_.clear();
  if (!model.capabilities.has(Feature::References))
    throw InputError("This ", model.family,
                     " model takes no references: FLUX.2 klein and Qwen-Image 2.1 do.");
  if (request.references->size() > kMaxReferences)
    throw InputError("There may be at most ", kMaxReferences, " references, not ",
                     request.references->size(), ".");

  const StageMeter meter(job.stages, "encode");
  const int side =
      request.reference_size.emplace(request.reference_size.value_or(kUsualReferenceSize));
  std::vector<Entry> entries;
  for (const PictureFile& file : *request.references) {
    const auto known = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.prepared_for == std::pair(model.family, side) &&
             same_bytes(entry.file, file.bytes);
    });
    entries.push_back(known == entries_.end() ? read(file, model, side) : *known);
    for (const std::string& notice : entries.back().notices) job.observer.notice(notice);
  }
  entries_ = std::move(entries);
  if (request.size || request.image) return;
  request.size = (model.capabilities.last_reference_sets_size ? entries_.back() : entries_.front())
                     .picture.size;
}

ReferencePictures::Entry ReferencePictures::read(const PictureFile& file, const Model& model,
                                                 int side) {
  constexpr int kLongestRatio = 8;
  Entry entry{.file = file.bytes, .prepared_for = {model.family, side}, .version = ++last_version_};
  Picture picture =
      decode_picture(file, entry.notices,
                     model.latent_format.has_alpha ? Transparency::Keep : Transparency::Flatten);
  const auto [shorter, longer] = std::minmax({picture.size.width, picture.size.height});
  if (longer > int64_t{kLongestRatio} * shorter || shorter < model.capabilities.size_step) {
    throw InputError("The reference ", fs::path(file.name), " is ", picture.size.text(),
                     ", but it must be at least ", model.capabilities.size_step,
                     " pixels a side, and at most ", kLongestRatio, " times as long as wide.");
  }
  entry.picture = model.prepare_reference(std::move(picture), side);
  return entry;
}

std::vector<Reference> ReferencePictures::encode(const LoadedModel& model, int vae_tile,
                                                 const JobContext& job) {
  const bool has_vision = !model.networks(NetworkRole::VisionEncoder).empty();
  std::vector<Reference> references;
  for (Entry& entry : entries_) {
    const Posterior& posterior = entry.posterior.get(
        model, {entry.version}, entry.picture.size, vae_tile,
        [&] { return to_tensor(entry.picture); }, job);
    references.push_back({has_vision ? to_tensor(over_white(entry.picture)) : at::Tensor(),
                          model.latent_format().normalise(posterior.mean),
                          static_cast<size_t>(entry.version)});
  }
  return references;
}

}  // namespace overpaint
