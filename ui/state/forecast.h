// How much work a request is, going by the model's last picture.
#pragma once

#include <QSize>

#include "protocol/replies.h"

namespace overpaint {

class Session;

/// "15 of 20 steps, about 3 s". `picture` is empty if there is none.
QString forecast(const Session& session, Request request, QSize picture, bool has_mask);

/// Learns from a finished job's stages.
void remember_pace(Session& session, const Request& resolved, const reply::Stages& stages);

}  // namespace overpaint
