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
using Slot = SlotOf<std::string, double, int, uint64_t, bool, Size, PictureFile, Bytes, Texts>;

/// What a setting decides: which weights make up the model, what is added to them, what is
/// painted, how the work is done, or what a job of many items reads and writes.
enum class Scope : uint8_t { Model, Addition, Picture, Engine, Job };

/// Whether a setting is a path, which a preset gives relative to its own folder.
enum class PathKind : uint8_t { None, Existing, PathOrName, New };

/// The one declaration of a setting (in declarations/), from which come its flag, its preset key,
/// its protocol field, its tooltip and its validation.
struct Setting {
  std::string_view name;
  /// Gives a null pointer, still of the setting's type, for a request that has no such member.
  Slot (*find_member)(const RequestView&);
  Scope scope;
  std::string_view help;
  /// The range of a number, of a size's sides or of a text's length in bytes.
  double least = 0;
  double most = 0;
  std::vector<std::string_view> choices = {};
  PathKind path = PathKind::None;

  template <class T>
  bool holds() const {
    return find_member && std::holds_alternative<std::optional<T>*>(find_member({}));
  }

  /// Whether requests of that type take this setting.
  bool applies_to(const RequestView& request) const;

  /// Sets the member from what a user typed: for a picture, its path. A list gains an entry. If the
  /// request does not take this setting, the text is only checked. Throws InputError.
  void assign(const RequestRef& request, const std::string& text) const;
};

const Setting& find_setting(std::string_view name,
                            std::span<const Setting> declarations = all_settings());

/// The settings that are set, by name. A picture gives only its name.
Json settings_to_json(const RequestView& request);

/// Reads and validates an object of settings. A declared setting that the request does not take is
/// checked and ignored. Pictures are not allowed, since they come as bytes.
void read_settings(const Config& settings, const RequestRef& request);

/// The same from JSON, such as `settings_to_json` gave. The names of pictures are ignored.
void read_json_settings(const Json& settings, const RequestRef& request);

template <RequestType T = Request>
T settings_from_config(const Config& settings) {
  T request;
  read_settings(settings, request);
  return request;
}

template <RequestType T = Request>
T settings_from_json(const Json& settings) {
  T request;
  read_json_settings(settings, request);
  return request;
}

/// The settings of `request` that are of that scope.
Request settings_of(Scope scope, const Request& request);

/// Sets whatever `request` leaves unset and `defaults` does not. The two may differ in type.
void fill_unset(const RequestRef& request, const RequestView& defaults);

/// A request of another type, with the settings that both types take.
template <RequestType T>
T convert_request(const RequestView& request) {
  T converted;
  fill_unset(converted, request);
  return converted;
}

}  // namespace overpaint
