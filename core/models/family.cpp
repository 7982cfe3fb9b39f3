#include "models/family.h"

#include "base/errors.h"
#include "models/preview_decoder.h"
#include "models/upscaler_file.h"
#include "weights/weights_file.h"

namespace overpaint {

const Family& family_of_folder(ModelFiles& files) {
  const Config index = Config::read(files.require({"model_index.json"}));
  Texts titles;
  for (const Family* family : families()) {
    if (family->owns_folder(index)) return *family;
    if (!family->title().empty()) titles.insert(titles.begin(), family->title());
  }
  index["_class_name"].reject("Overpaint runs only " + join(titles));
}

std::pair<const Family*, Identity> family_of_file(const WeightSource& file) {
  for (const auto identify_alone : {identify_upscaler, identify_preview_decoder}) {
    if (const auto identity = identify_alone(file)) return {nullptr, *identity};
  }
  for (const Family* family : families()) {
    if (const auto identity = family->identify_file(file)) return {family, *identity};
  }
  throw InputError("The file ", file.origin,
                   " holds no checkpoint, VAE, LoRA or embedding that Overpaint runs.");
}

std::shared_ptr<const Model> open_model(const Request& request, Observer& observer) {
  const Location location = locate(request.model.value(), FileKind::Checkpoint, observer);
  if (location.folder)
    return family_of_folder(*location.folder).open_folder(*location.folder, request, observer);
  const WeightSource file = open_weights_file(location.file);
  return require_kind(file, FileKind::Checkpoint)
      ->open_file(file, location.file, request, observer);
}

std::shared_ptr<const Model> open_vae_alone(const std::string& name, Observer& observer) {
  const Location location = locate(name, FileKind::Vae, observer);
  for (const Family* family : families()) {
    if (auto model = family->open_vae(location)) return model;
  }
  throw InputError("", fs::path(name), " is no VAE that Overpaint runs.");
}

std::shared_ptr<const Model> seeded_model(const std::string& architecture) {
  for (const Family* family : families()) {
    if (auto model = family->seeded_model(architecture)) return model;
  }
  throw InputError("The architecture must be one that --help lists, not ", architecture, ".");
}

}  // namespace overpaint
