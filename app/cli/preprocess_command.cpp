#include "base/errors.h"
#include "cli/commands.h"
#include "jobs/preprocess_job.h"
#include "media/picture.h"

namespace overpaint {

void preprocess_command(const PreprocessRequest& request, const Arguments& arguments,
                        Console& console) {
  const fs::path output = arguments.output;
  check_png_destination(output);
  if (std::error_code ignored; fs::equivalent(output, request.image.value().name, ignored))
    throw InputError("The output ", output,
                     " would overwrite the picture that the hint is made from.");
  EngineState engine;
  write_file(output, *make_hint(engine, request, console).attachments.front());
  console.print(str("Saved ", output, "."));
}

}  // namespace overpaint
