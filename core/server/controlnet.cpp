#include "server/controlnet.h"

#include "media/control_parameters.h"
#include "server/pictures.h"
#include "settings/controls.h"

namespace overpaint::server {
namespace {

constexpr int kMaxUnits = 10;

/// The extension's modules, each with Overpaint's preprocessor. The tile module changes nothing at
/// its usual rate.
const ParameterPairs& controlnet_modules() {
  static const ParameterPairs modules{{"none", "none"},
                                      {"canny", "canny"},
                                      {"invert", "drawing"},
                                      {"invert (from white bg & black line)", "drawing"},
                                      {"lineart_standard", "lineart"},
                                      {"lineart_standard (from white bg & black line)", "lineart"},
                                      {"scribble_xdog", "scribble"},
                                      {"depth_anything_v2", "depth"},
                                      {"tile_resample", "none"}};
  return modules;
}

/// The names that a unit and the route `detect` have for the same three fields.
struct ModuleFields {
  const char* module;
  const char* low;
  const char* high;
};

void read_module(Fields& fields, ModuleFields names, ModelList& models, Record& record) {
  const std::string module = lower_case(fields.text(names.module).value_or("none"));
  const auto found =
      std::ranges::find(controlnet_modules(), module, &ParameterPairs::value_type::first);
  if (found == controlnet_modules().end())
    throw fields.error(names.module,
                       str("is ", brief(module), ", which is not in /controlnet/module_list"));
  record.fields["preprocess"] = found->second;
  if (module == "tile_resample") fields.require_default(names.low, {-1, 1, 64});
  for (const auto& [name, own] : {std::pair(names.low, "low"), {names.high, "high"}}) {
    // Clients send thresholds for every module, and -1 for a module's own.
    if (fields.number(name) >= 0 && module == "canny")
      record.fields[own] = fields.integer(name, 0, 0, 2040);
  }
  if (found->second != "depth") return;
  const std::vector<reply::LibraryEntry> estimators = models.of_kind("depth_estimator");
  if (estimators.empty())
    throw fields.error(
        names.module,
        str("needs a model that is not installed: overpaint models pull ", kUsualDepthModel));
  record.fields["depth-model"] = estimators.front().source;
}

/// Reads the first of two names that has a picture. Older clients send the second.
std::optional<PictureFile> unit_picture(Fields& unit, const char* name, const char* older_name) {
  for (const char* each : {name, older_name}) {
    // The extension's own window sends a picture together with a mask that was drawn on it.
    const Json& given = unit.value(each);
    const Json& picture = given.is_object() && given.contains("image") ? given["image"] : given;
    if (!is_blank(picture)) return inline_picture(picture, unit.path_of(each));
  }
  return std::nullopt;
}

void read_unit_pictures(Fields& unit, const Request& request, Record& record) {
  const bool is_inner_fit = unit.text("resize_mode") == "Scale to Fit (Inner Fit)";
  const int mode =
      is_inner_fit
          ? 1
          : unit.choice("resize_mode", {"Just Resize", "Crop and Resize", "Resize and Fill"}, 1);
  // The engine crops a control's pictures itself, and in img2img frames them as it does the input.
  const auto framed = [&](const PictureFile& file) {
    return mode == 1 || !request.size || request.image
               ? file
               : fitted(file, *request.size, mode == 0 ? "stretch" : "pad");
  };
  if (const auto image = unit_picture(unit, "image", "input_image")) {
    record.fields["image"] = framed(*image);
  } else if (!request.image) {
    throw unit.error("image", "needs a picture, since the request has none");
  }
  if (const auto file = unit_picture(unit, "mask", "mask_image")) {
    // Clients send a black mask for none.
    if (const Mask mask = a1111_mask(*file); bounds_of(mask))
      record.fields["mask"] = framed(mask_file(mask));
  }
}

void read_unit_range(Fields& unit, Record& record) {
  const Setting& control = find_setting("control");
  for (const auto& [name, own] : {std::pair("weight", "strength"),
                                  {"guidance", "end"},
                                  {"guidance_start", "start"},
                                  {"guidance_end", "end"}}) {
    const std::optional<double> value = unit.number(name);
    const Setting& field = control.find_field(own);
    if (value && (*value < field.least || *value > field.most))
      throw unit.error(name, str("must be from ", field.least, " to ", field.most));
    if (value) record.fields[own] = *value;
  }
}

/// Returns the unit's record, and adds it to the request's ControlNets or IP-Adapters.
const Record& read_unit(Fields& unit, ModelList& models, Request& request) {
  const bool is_adapter = unit.text("module").value_or("").starts_with("ip-adapter");
  Record record;
  record.fields["file"] = models.find(is_adapter ? "ip_adapter" : "controlnet",
                                      unit.text("model").value_or("None"), unit.path_of("model"));
  read_unit_range(unit, record);
  read_unit_pictures(unit, request, record);
  unit.require_default("hr_option", {"Both", 0});
  for (const char* name :
       {"effective_region_mask", "advanced_weighting", "ipadapter_input", "batch_images"})
    unit.require_default(name);
  if (is_adapter) {
    unit.require_default("control_mode", {"Balanced", 0});
  } else {
    read_module(unit, {"module", "threshold_a", "threshold_b"}, models, record);
    const int mode = unit.choice(
        "control_mode", {"Balanced", "My prompt is more important", "ControlNet is more important"},
        unit.flag("guessmode", false) ? 2 : 0);
    if (mode > 0) record.fields["mode"] = std::string(mode == 1 ? "prompt" : "control");
  }
  std::optional<Records>& records = is_adapter ? request.ip_adapters : request.controls;
  if (!records) records.emplace();
  return records->emplace_back(std::move(record));
}

Json detect(Services& services, const HttpCall& call) {
  Fields fields = Fields::of_body(call.body);
  Record record{{{"file", std::string()}}};
  read_module(fields, {"controlnet_module", "controlnet_threshold_a", "controlnet_threshold_b"},
              services.models, record);
  // webuiapi has a name of its own for the list.
  const char* name =
      fields.list("controlnet_images").empty() ? "controlnet_input_images" : "controlnet_images";
  const Json& given = fields.list(name);
  if (given.empty() || given.size() > kMaxApiPictures)
    throw fields.error(name, str("must have 1 to ", kMaxApiPictures, " pictures"));
  PreprocessRequest request = preprocess_request(record);
  fill_unset(request, settings_of(Scope::Engine, services.models.defaults_for({})));
  Json hints = Json::array();
  services.queue.run(call, [&](RunningJob& job) {
    for (const Json& picture : given) {
      request.image = inline_picture(picture, name);
      hints.push_back(
          to_base64(*services.engine.run(jobs::kPreprocess, request, job).attachments.front()));
    }
  });
  return {{"images", hints}, {"info", "Success"}};
}

Json module_list() {
  Json names = Json::array();
  Json details = Json::object();
  const auto add = [&](const std::string& name) {
    names.push_back(name);
    details[name] = {{"model_free", false}, {"sliders", Json::array()}};
  };
  for (const auto& [name, preprocessor] : controlnet_modules()) {
    if (!contains(name, "(")) add(name);
  }
  add("ip-adapter-auto");
  // Clients give a module's sliders to processor_res, threshold_a and threshold_b, in that order.
  details["canny"]["sliders"] = {
      {{"name", "Preprocessor Resolution"}, {"value", 512}, {"min", 64}, {"max", 2048}},
      {{"name", "Canny Low Threshold"}, {"value", kUsualCannyLow}, {"min", 1}, {"max", 255}},
      {{"name", "Canny High Threshold"}, {"value", kUsualCannyHigh}, {"min", 1}, {"max", 255}}};
  return {{"module_list", names}, {"module_detail", details}};
}

}  // namespace

std::vector<PreprocessRequest> read_controlnet_units(Fields script, ModelList& models,
                                                     Request& request) {
  const Json& units = script.list("args");
  if (units.size() > kMaxUnits)
    throw script.error("args", str("has more than ", kMaxUnits, " units"));
  std::vector<PreprocessRequest> hints;
  for (size_t index = 0; const Json& given : units) {
    Fields unit(given, script.path_of(str("args.", index++, ".")));
    const bool is_unused = lower_case(unit.text("model").value_or("none")) == "none" &&
                           lower_case(unit.text("module").value_or("none")) == "none";
    if (!unit.flag("enabled", true) || is_unused) continue;
    const Record& record = read_unit(unit, models, request);
    if (!record.fields.contains("preprocess") || !unit.flag("save_detected_map", true)) continue;
    PreprocessRequest& hint = hints.emplace_back(preprocess_request(record));
    fill_unset(hint, settings_of(Scope::Engine, request));
    hint.image = record.value_or("image", request.image.value_or(PictureFile()));
    hint.size = request.size;
  }
  return hints;
}

Routes controlnet_routes(Services& services) {
  const auto model_list = [&services](const HttpCall&) {
    Json names = Json::array();
    for (const char* kind : {"controlnet", "ip_adapter"}) {
      for (const reply::LibraryEntry& entry : services.models.of_kind(kind))
        names.push_back(entry.name);
    }
    return Json{{"model_list", names}};
  };
  return {{"GET", "/controlnet/version", [](const HttpCall&) { return Json{{"version", 3}}; }},
          {"GET", "/controlnet/settings",
           [](const HttpCall&) { return Json{{"control_net_unit_count", 3}}; }},
          {"GET", "/controlnet/module_list", [](const HttpCall&) { return module_list(); }},
          {"GET", "/controlnet/model_list", model_list},
          {"POST", "/controlnet/detect", std::bind_front(detect, std::ref(services)), true}};
}

}  // namespace overpaint::server
