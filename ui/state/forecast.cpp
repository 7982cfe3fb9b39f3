#include "state/forecast.h"

#include <QUrl>

#include "settings/settings.h"
#include "state/session.h"
#include "state/text.h"

namespace overpaint {
namespace {

QString speed_key(const Request& request, const char* stage) {
  return QString("pace/%1/%2")
      .arg(stage, QUrl::toPercentEncoding(text_of(request.model.value_or(""))));
}

/// Some models count their guidance from 0.
double passes(const Session& session, Request request) {
  if (request.guidance && session.description())
    *request.guidance += 1 - session.description()->guidance_off.value_or(1);
  return unet_passes(request);
}

/// The result's area against the first pass's.
double decoded_area(const Request& request) {
  return static_cast<double>(second_pass_of(request).size->area()) /
         static_cast<double>(request.size->area());
}

}  // namespace

QString forecast(const Session& session, Request request, QSize picture, bool has_mask,
                 std::optional<int> known_steps) {
  if (!session.description()) return "";
  const bool has_own_steps = request.steps.has_value();
  fill_unset(request, session.description()->defaults);
  if (!request.steps) return "";
  if (picture.isEmpty()) request.strength.reset();
  if (only_enlarges(request)) return QObject::tr("Only the upscaler runs");
  // If the user did not set the steps, the engine raises them until at least one runs.
  while (!has_own_steps && steps_run(request) == 0 && request.steps < find_setting("steps").most)
    ++*request.steps;
  const int steps = known_steps.value_or(steps_run(request));
  if (steps == 0) return QObject::tr("No step would run: raise the strength or the steps.");
  QString work = steps == request.steps
                     ? count_text(steps, QObject::tr("1 step"), QObject::tr("%L1 steps"))
                     : QObject::tr("%1 of %2 steps").arg(steps).arg(*request.steps);
  if (request.has_second_pass()) work = QObject::tr("%1 and a second pass").arg(work);
  const auto seconds_per_pixel = [&](const char* stage) {
    return session.preferences.number(speed_key(request, stage), 0);
  };
  if (seconds_per_pixel("denoise") == 0) return work;
  const int side = session.description()->native_side;
  const Size own{picture.width(), picture.height()};
  const bool keeps_size = !picture.isEmpty() && !is_too_large(own, side) &&
                          !(has_mask && request.mask_area == "masked");
  request.size = request.size.value_or(keeps_size ? own : Size{side, side});
  const auto pixels =
      static_cast<double>(request.size->area() * request.count.value_or(request.batch.value_or(1)));
  return QObject::tr("%1, about %2")
      .arg(work,
           text_of(duration_text(pixels * (seconds_per_pixel("denoise") * passes(session, request) +
                                           seconds_per_pixel("decode") * decoded_area(request)))));
}

void remember_speed(Session& session, const Request& resolved, const reply::Stages& stages) {
  if (only_enlarges(resolved)) return;
  const auto pixels =
      static_cast<double>(resolved.size.value().area() * resolved.batch.value_or(1));
  for (const auto& [stage, repeats] :
       {std::pair("denoise", passes(session, resolved)), {"decode", decoded_area(resolved)}}) {
    session.preferences.set_number(speed_key(resolved, stage),
                                   seconds_of(stages, stage) / pixels / repeats);
  }
}

}  // namespace overpaint
