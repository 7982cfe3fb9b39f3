#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "cli/commands.h"
#include "jobs/select_job.h"
#include "media/picture.h"
#include "protocol/reply_json.h"

namespace overpaint {

void select_command(const SelectRequest& request, const Arguments& arguments, Console& console) {
  if (!request.image || !request.output)
    throw InputError("Selecting needs an image and an output.");
  if (!request.points && !request.box)
    throw InputError("Selecting needs a point on the object, or a box around it.");
  const fs::path output = *request.output;
  check_png_destination(output);
  if (std::error_code ignored; fs::equivalent(output, request.image->name, ignored))
    throw InputError("The output ", output, " would overwrite the picture that the mask is for.");
  if (arguments.dry_run) return console.print(str("The mask would be saved as ", output, "."));
  EngineState engine;
  const reply::Selection selection = select_object(engine, request, console);
  write_file(output, *selection.attachments.front());
  console.print(str("Saved ", output, "."));
  if (arguments.json)
    print_json({{"outputs", Texts{output}},
                {"score", selection.score},
                {"graphs", engine.take_report().graphs},
                {"notices", console.notices()}});
}

}  // namespace overpaint
