#pragma once

#include <span>
#include <string_view>
#include <typeinfo>
#include <variant>

#include "base/config.h"
#include "settings/job_requests.h"

namespace overpaint {

struct Setting;

/// Every declared setting, in the order in which help, presets and manifests list them.
std::span<const Setting> all_settings();

template <class T, class Variant>
inline constexpr bool kIsAlternative = false;
template <class T, class... Types>
inline constexpr bool kIsAlternative<T, std::variant<Types...>> = (std::is_same_v<T, Types> || ...);

template <class T>
concept RequestType = kIsAlternative<T, AnyRequest>;

/// A read-only reference to a request of any type. Like std::string_view, it is for parameters.
struct RequestView {
  /// A request that has no settings.
  RequestView() = default;
  template <RequestType T>
  RequestView(const T& request) : RequestView(request, all_settings()) {}
  RequestView(const AnyRequest& request);
  /// For a type whose settings are not those of `all_settings`.
  template <class T>
  RequestView(const T& request, std::span<const Setting> declared)
      : address(const_cast<T*>(&request)), type(&typeid(T)), declarations(declared) {}

  void* address = nullptr;
  const std::type_info* type = &typeid(void);
  std::span<const Setting> declarations;
};

/// A reference through which a request of any type may be changed.
struct RequestRef : RequestView {
  template <RequestType T>
  RequestRef(T& request) : RequestView(request) {}
  RequestRef(AnyRequest& request) : RequestView(request) {}
  template <class T>
  RequestRef(T& request, std::span<const Setting> declared) : RequestView(request, declared) {}
};

template <class... Types>
using SlotOf = std::variant<std::optional<Types>*...>;

/// A pointer to the member that holds a setting in one request.
using Slot = SlotOf<std::string, double, int, uint64_t, bool, Size, PictureFile, Bytes, Texts,
                    PictureFiles, Records>;

/// What a setting affects: the model's weights, the files added to them (such as LoRAs), the
/// picture, how the engine runs, or the inputs and outputs of a job.
enum class Scope : uint8_t { Model, Addition, Picture, Engine, Job };

/// Whether a setting is a path, which a preset gives relative to its own folder.
enum class PathKind : uint8_t { None, Existing, PathOrName, New };

/// The part of a form in which a setting stands.
enum class FormGroup : uint8_t {
  None,
  Basics,
  Inpainting,
  SecondPass,
  Sampling,
  ModelParts,
  Performance,
  Hardware,
  CaptionSource,
  CaptionOutput,
  Training
};

/// How a form shows a setting.
struct FormLabel {
  std::string_view title = {};
  FormGroup group = FormGroup::None;
  /// The place within the group, counted from 1.
  int order = 0;
  std::string_view unit = {};
};

/// The one declaration of a setting (in declarations/), from which come its flag, its preset key,
/// its protocol field, its row in a form and its validation.
struct Setting {
  std::string_view name;
  /// Returns a null pointer, still of the setting's type, for a request that has no such member.
  Slot (*find_member)(const RequestView&);
  Scope scope;
  std::string_view help;
  /// The range of a number, of a size's sides or of a text's length in bytes.
  double least = 0;
  double most = 0;
  std::vector<std::string_view> choices = {};
  PathKind path = PathKind::None;
  /// The fields of a record. The first is required, and a flag gives it without its name.
  std::vector<Setting> fields = {};
  /// Turns a record's fields into one text, for a setting that keeps its records as `Texts`.
  std::string (*compact_form)(const Json& fields) = nullptr;
  FormLabel label = {};

  template <class T>
  bool holds() const {
    return find_member && std::holds_alternative<std::optional<T>*>(find_member({}));
  }

  bool is_list() const { return holds<Texts>() || holds<PictureFiles>() || holds<Records>(); }
  bool has_pictures() const;

  /// True if requests of that type take this setting.
  bool applies_to(const RequestView& request) const;

  /// Sets the member from what a user typed, or adds an entry to a list. A picture is loaded from
  /// the path. If the request does not take the setting, the text is only checked. Throws
  /// InputError.
  void assign(const RequestRef& request, const std::string& text) const;
  /// Like `assign`, but stores only the path of a picture.
  void assign_without_loading(const RequestRef& request, const std::string& text) const;

  /// For a setting that is a field: like `assign_without_loading`, into a record.
  void assign_field(Record& record, const std::string& text) const;

  /// Throws InputError if the setting's records have no such field.
  const Setting& find_field(std::string_view field_name) const;
  /// Checks an object of fields, and returns the text that `assign` takes for that record.
  std::string record_text(const Json& values) const;
  /// The fields in a text for a setting of `Records`: a JSON object, or the first field alone.
  Json record_fields(const std::string& text) const;
};

/// A sweep may name one field of a setting's records: "control.strength" is that of every record,
/// and "control.2.strength" that of the second.
struct FieldPath {
  std::string setting;
  /// Counted from 1, and 0 for all.
  size_t number = 0;
  std::string field;

  /// Returns nothing for a name without a dot.
  static std::optional<FieldPath> parse(std::string_view name);
};

/// For a FieldPath, returns the field. Throws InputError.
const Setting& find_setting(std::string_view name,
                            std::span<const Setting> declarations = all_settings());

/// The settings of a group, in the order of their rows.
std::vector<const Setting*> settings_in(FormGroup group);

/// The settings that are set, by name. A picture appears as its name.
Json settings_to_json(const RequestView& request);

struct PictureInRequest {
  std::string_view setting;
  /// Where `settings_to_json` names the picture, such as "image" or "control/0/image".
  std::string key;
  PictureFile* file;
};

/// Every picture that the request holds, also in lists and records.
std::vector<PictureInRequest> pictures_of(const RequestView& request);

/// Reads the files of the pictures that have only a path. Throws InputError.
void load_pictures(const RequestRef& request);

/// Reads and validates an object of settings. A declared setting that the request does not take is
/// checked and ignored. No file is opened, so each picture must be in `attached`, under its key.
void read_settings(const Config& settings, const RequestRef& request,
                   const std::map<std::string, Blob>& attached = {});

/// Reads the output of `settings_to_json`, except for the settings that hold pictures.
void read_stored_settings(const Json& settings, const RequestRef& request);

/// Reads a preset's settings. Each picture gets only its path.
void read_settings_with_paths(const Json& settings, const RequestRef& request);

template <RequestType T = Request>
T settings_from_config(const Config& settings) {
  T request;
  read_settings(settings, request);
  return request;
}

template <RequestType T = Request>
T settings_from_json(const Json& settings) {
  T request;
  read_stored_settings(settings, request);
  return request;
}

/// The settings of `request` that are of that scope.
Request settings_of(Scope scope, const Request& request);

/// Copies from `defaults` each setting that is unset in `request`. The two may differ in type.
void fill_unset(const RequestRef& request, const RequestView& defaults);

/// A request of another type, with the settings that both types take.
template <RequestType T>
T convert_request(const RequestView& request) {
  T converted;
  fill_unset(converted, request);
  return converted;
}

/// Joins the words of each record on a command line, such as `--lora FILE weight=0.8`, into one
/// argument that `assign` can read. Throws InputError.
Texts join_record_words(const Texts& words, std::span<const Setting> declarations = all_settings());

}  // namespace overpaint
