// Reads the records of the settings `control`, `ip-adapter` and `region`.
#pragma once

#include <array>

#include "base/json.h"
#include "settings/job_requests.h"

namespace overpaint {

/// One of the three settings, and its member.
struct ControlList {
  const char* name;
  std::optional<Records> ControlSettings::* records;
};

constexpr std::array<ControlList, 3> kControlLists{{{"control", &ControlSettings::controls},
                                                    {"ip-adapter", &ControlSettings::ip_adapters},
                                                    {"region", &ControlSettings::regions}}};

/// What a ControlNet is called in lists and in metadata. diffusers gives every file the same name,
/// so such a file goes by its folder's. A name on the hub stays whole.
std::string control_label(const std::string& file);

/// The value of the field `type` that a ControlNet's name suggests, "union" for one that takes
/// every type, or "".
std::string control_type_of_name(const std::string& file);
/// A control's type: its own, or its preprocessor's, or its name's; "" if none says.
std::string control_type(const Record& control);
/// A control's preprocessor. Without one, a control for lines inverts a drawing.
std::string preprocessor_of(const Record& control);
/// The request that makes a control's hint, without its picture.
PreprocessRequest preprocess_request(const Record& control);

/// A request that has only these settings.
Request controls_alone(const ControlSettings& settings);
bool same_controls(const ControlSettings& first, const ControlSettings& second);
/// Every picture and mask of the records, in a fixed order.
std::vector<PictureFile*> control_pictures(ControlSettings& settings);
/// The records in the output of `settings_to_json`. Their pictures have names but no bytes.
ControlSettings controls_from_json(const Json& settings);
/// Keeps what decides which weights are used, and drops the pictures and the regions.
void remove_control_pictures(ControlSettings& settings);

/// A control may take the input as a ready hint, such as a pose. This makes that picture the
/// control's own, for when the input is about to be replaced.
void keep_input_as_hint(Request& request);

/// A picture's metadata records its controls without their pictures. This is true for such a
/// record.
bool lacks_picture(const Record& record);
bool lacks_control_picture(ControlSettings settings);
/// Throws InputError, which asks for the picture, if any record lacks one.
void require_control_pictures(const ControlSettings& settings);

}  // namespace overpaint
