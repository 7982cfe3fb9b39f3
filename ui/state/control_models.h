// Finds the ControlNets, IP-Adapters and upscalers that suit the current model.
#pragma once

#include <QString>

#include "protocol/replies.h"

namespace overpaint {

class Session;

/// One of those, with its source as its `name`.
using ControlModel = reply::Catalogue::Control;

/// Those that fit the current model, for the setting `control` or `ip-adapter`: first the
/// installed ones, and then those that can be downloaded.
std::vector<ControlModel> control_models(const Session& session, const std::string& setting);

/// False if the ControlNet's name says that it takes another type of hint.
bool takes_type(const std::string& file, const std::string& type);

/// The first model that is made for this type of hint or for all types; for "", the first of all.
std::optional<ControlModel> model_for_type(const std::vector<ControlModel>& models,
                                           const std::string& type);

/// The upscalers, in the same order.
std::vector<ControlModel> upscaler_models(const Session& session);
/// The models that select objects, in the same order.
std::vector<ControlModel> segmenter_models(const Session& session);

/// Such as "Real-ESRGAN x4plus (downloads 67 MB)".
QString title_with_download(const ControlModel& model);

}  // namespace overpaint
