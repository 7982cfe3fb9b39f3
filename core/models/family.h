#pragma once

#include "models/catalogue.h"
#include "models/locate.h"
#include "models/model.h"
#include "protocol/replies.h"

namespace overpaint {

/// One kind of model, such as Stable Diffusion: it recognises its files and opens them.
/// docs/extending.md shows how to add one.
class Family {
 public:
  virtual ~Family() = default;

  /// The names of the family's models, for the error message about an unsupported model. It may be
  /// empty.
  virtual std::string title() const = 0;

  /// `model_index` is a diffusers folder's model_index.json.
  virtual bool owns_folder(const Config& model_index) const = 0;
  /// Reads the configs alone. Throws InputError if the model cannot be run.
  virtual Identity identify_folder(ModelFiles& files) const = 0;
  /// Opens the model, and applies the request's settings of Scope::Model. Read the small files
  /// first, so that a model which cannot be run costs no large download.
  virtual std::unique_ptr<Model> open_folder(ModelFiles& files, const Request& request,
                                             Observer& observer) const = 0;

  /// Returns nothing for a file of another family. Throws InputError for one that cannot be used.
  virtual std::optional<Identity> identify_file(const WeightSource&) const { return {}; }
  /// Opens a file that `identify_file` has called a checkpoint.
  virtual std::unique_ptr<Model> open_file(const WeightSource&, const fs::path&, const Request&,
                                           Observer&) const {
    return nullptr;
  }

  /// These serve `open_vae_alone` and `seeded_model` below. Null means another family's model.
  virtual std::unique_ptr<Model> open_vae(const Location&) const { return nullptr; }
  virtual std::unique_ptr<Model> seeded_model(const std::string&) const { return nullptr; }

  virtual std::vector<PublishedModel> published_models() const { return {}; }
  virtual std::vector<reply::Catalogue::Control> published_controls() const { return {}; }
};

/// Every family, in the order in which they are tried. families/registry.cpp defines this.
std::span<const Family* const> families();

/// Both functions throw InputError if no family runs the files.
const Family& family_of_folder(ModelFiles& files);
/// The family is null for a network that serves several, such as an upscaler.
std::pair<const Family*, Identity> family_of_file(const WeightSource& file);

/// Opens the request's model with its other settings of Scope::Model, downloading what it must.
std::shared_ptr<const Model> open_model(const Request& request, Observer& observer);

/// A model that has nothing but a VAE. `name` is that of a VAE, or of a model that has one.
std::shared_ptr<const Model> open_vae_alone(const std::string& name, Observer& observer);

/// A published architecture, such as sd15, with random weights and no text encoder, for timing.
std::shared_ptr<const Model> seeded_model(const std::string& architecture);

}  // namespace overpaint
