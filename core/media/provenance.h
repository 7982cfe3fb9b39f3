// The generation settings that a picture's metadata records.
#pragma once

#include "base/json.h"
#include "settings/request.h"

class QImage;

namespace overpaint {

struct Provenance {
  /// "Overpaint", "A1111", "ComfyUI" and so on; empty if the picture holds no settings.
  std::string tool;
  /// The settings, in which models, LoRAs and embeddings have names but no paths.
  Request settings = {};
  /// The recorded settings that Overpaint cannot apply, each as "Key: value".
  Texts not_honoured = {};

  /// Sets `setting` from `text`, or lists an invalid value as not honoured under the tool's `key`.
  void take(std::string_view setting, const std::string& text, const std::string& key);
  void pass_over(const std::string& key, const std::string& value);
  /// Like `take`, but translates other tools' spellings: their names for samplers and schedules, a
  /// model with its hash, "None" for no VAE, and a clip skip of -2.
  void take_foreign(std::string_view setting, std::string text, const std::string& key);
};

/// Reads the metadata. `image` comes from `read_image(file)`. Unreadable settings are not an error.
Provenance read_provenance(const PictureFile& file, const QImage& image);
/// The picture's settings in A1111's form, as it has them; empty if it has none.
std::string read_parameters_text(const PictureFile& file, const QImage& image);

/// Returns {"size", "tool", "settings", "not_honoured"}. Throws InputError if it is no picture.
Json describe_picture(const PictureFile& file);

}  // namespace overpaint
