#include "pipelines/modes/modes.h"

namespace overpaint {

SamplingStart start_text_to_image(const ModeContext& context) {
  return {
      context.on_device(initial_noise(context).mul(context.request.schedule.initial_deviation))};
}

}  // namespace overpaint
