// Estimates a request's steps and time from the model's last picture.
#pragma once

#include <QSize>

#include "protocol/replies.h"

namespace overpaint {

class Session;

/// Returns a text such as "15 of 20 steps, about 3 s". `picture` is empty if there is none.
/// `known_steps` is how many steps the engine has said would run.
QString forecast(const Session& session, Request request, QSize picture, bool has_mask,
                 std::optional<int> known_steps);

/// Stores a finished job's seconds per pixel, for later forecasts.
void remember_speed(Session& session, const Request& resolved, const reply::Stages& stages);

}  // namespace overpaint
