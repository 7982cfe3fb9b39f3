#pragma once

#include "models/prompt_encoding.h"
#include "pipelines/posterior_cache.h"

namespace overpaint {

/// The pictures that a prompt refers to. They are decoded and encoded again only when they change.
class ReferencePictures {
 public:
  /// Reads and scales the request's references, if it has any, and fills in its reference size.
  /// Without a size or a picture to repaint, the request gets the size of a reference.
  void load(Request& request, const Model& model, const JobContext& job);

  std::vector<Reference> encode(const LoadedModel& model, int vae_tile, const JobContext& job);

 private:
  struct Entry {
    Blob file;
    /// The model's family and the reference size that the picture was prepared for.
    std::pair<std::string, int> prepared_for;
    Picture picture = {};
    Texts notices = {};
    int version = 0;
    PosteriorCache posterior = {};
  };

  Entry read(const PictureFile& file, const Model& model, int side);

  std::vector<Entry> entries_;
  int last_version_ = 0;
};

}  // namespace overpaint
