#include "settings/declarations/declaration.h"

namespace overpaint::declarations {
namespace {

Allowed preprocessors() {
  return choices({"none", "drawing", "canny", "lineart", "scribble", "depth"});
}

constexpr const char* kPreprocessorHelp =
    "What makes the hint from the picture; drawing only inverts one that is black on white";
constexpr const char* kLowHelp =
    "Canny follows an edge for as long as its contrast is above this; 100 if unset";
constexpr const char* kHighHelp =
    "Canny keeps the edges whose contrast is somewhere above this; 200 if unset";

/// The fields that ControlNets and IP-Adapters share, and then their own.
std::vector<Setting> fields_for(const char* file_help, const std::vector<Setting>& own) {
  std::vector<Setting> fields{
      field<std::string>("file", path_or_name(), file_help),
      field<PictureFile>("image", existing_path(),
                         "Its picture; the picture that is repainted if unset"),
      field<double>("strength", range(0, 10), "How strongly it acts; 1 if unset"),
      field<double>("start", range(0, 1),
                    "The share of the steps after which it starts to act; 0 if unset"),
      field<double>("end", range(0, 1), "The share of the steps after which it stops; 1 if unset"),
      field<PictureFile>("mask", existing_path(), "Where it acts, in white; everywhere if unset")};
  fields.insert(fields.end(), own.begin(), own.end());
  return fields;
}

}  // namespace

std::vector<Setting> control_settings() {
  const std::vector<Setting> control_fields = fields_for(
      "The ControlNet: a file, a folder, or a name in the library or on the hub",
      {field<std::string>("preprocess", preprocessors(), kPreprocessorHelp),
       field<int>("low", range(0, 2040), kLowHelp), field<int>("high", range(0, 2040), kHighHelp),
       field<std::string>("depth-model", path_or_name(),
                          "The Depth Anything V2 to use; the small one if unset"),
       field<std::string>("mode", choices({"balanced", "prompt", "control", "guess"}),
                          "Whether the prompt or the control matters more, as in A1111; guess is "
                          "diffusers' guess mode"),
       field<std::string>(
           "type",
           choices({"canny", "lineart", "scribble", "depth", "pose", "normal", "segments", "tile",
                    "repaint"}),
           "What the hint shows, if neither the preprocessor nor the file's name says")});
  const std::vector<Setting> adapter_fields = fields_for(
      "The IP-Adapter: a file, or a name in the library or on the hub",
      {field<std::string>("mode", choices({"all", "style", "composition"}),
                          "What is taken from the picture; all if unset"),
       field<std::string>("encoder", path_or_name(),
                          "Its CLIP image encoder; one that fits is looked for if unset")});
  const std::vector<Setting> region_fields{
      field<PictureFile>("mask", existing_path(),
                         "The region, in white; grey shares it with the prompt"),
      field<std::string>("prompt", length(0, 20'000),
                         "What the region should show, beside what the prompt says")};
  // clang-format off
  const std::vector<Declaration> table{
      {"control", {"ControlNet"}, MEMBER(controls), records(control_fields),
       "A ControlNet, which makes the result follow a picture's edges, depth or pose"},
      {"ip-adapter", {"IP-Adapter"}, MEMBER(ip_adapters), records(adapter_fields),
       "An IP-Adapter, which takes a picture as a prompt"},
      {"region", {"Region"}, MEMBER(regions), records(region_fields),
       "A prompt for a part of the picture"},
  };
  // clang-format on
  return with_scope(Scope::Addition, table);
}

std::vector<Setting> preprocessor_settings() {
  const std::vector<Declaration> table{
      {"kind", {"Preprocessor"}, MEMBER(kind), preprocessors(), kPreprocessorHelp},
      {"low", {"Low threshold"}, MEMBER(low), range(0, 2040), kLowHelp},
      {"high", {"High threshold"}, MEMBER(high), range(0, 2040), kHighHelp},
  };
  return with_scope(Scope::Job, table);
}

}  // namespace overpaint::declarations
