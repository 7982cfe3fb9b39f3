// Turns the fields of A1111's txt2img and img2img into Overpaint's requests.
#pragma once

#include "server/services.h"

namespace overpaint::server {

struct A1111Job {
  std::vector<Request> batches;
  /// The hints that follow the pictures in the reply.
  std::vector<PreprocessRequest> hints;
};

/// Both throw ApiError for a field that would change the picture and cannot be followed.
A1111Job read_txt2img(Fields& fields, Services& services);
A1111Job read_img2img(Fields& fields, Services& services);

/// The value of the setting `upscaler` for one of A1111's names, or a name in the library.
std::string find_upscaler(Fields& fields, const std::string& name, const std::string& fallback,
                          ModelList& models);

}  // namespace overpaint::server
