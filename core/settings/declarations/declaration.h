// The helpers with which the files of this folder declare every setting.
#pragma once

#include <concepts>

#include "settings/settings.h"

/// Names the member that holds a setting. Every request type with such a member takes the setting.
#define MEMBER(name) [](auto& request) -> decltype(&request.name) { return &request.name; }

namespace overpaint::declarations {

using enum FormGroup;

constexpr double kMaxPathBytes = 4096;

/// The values that a setting allows; `Setting` describes the members.
struct Allowed {
  double least = 0;
  double most = 0;
  std::vector<std::string_view> choices = {};
  PathKind path = PathKind::None;
  std::vector<Setting> fields = {};
  std::string (*compact_form)(const Json&) = nullptr;
};

inline Setting make_setting(std::string_view name, Slot (*find_member)(const RequestView&),
                            Scope scope, const Allowed& allowed, std::string_view help) {
  Setting setting{name,           find_member,         scope,           help,
                  allowed.least,  allowed.most,        allowed.choices, allowed.path,
                  allowed.fields, allowed.compact_form};
  for (Setting& field : setting.fields) field.scope = scope;
  return setting;
}

inline Allowed any_value() { return {}; }
inline Allowed range(double least, double most) { return {least, most}; }
inline Allowed length(double least_bytes, double most_bytes) { return {least_bytes, most_bytes}; }
inline Allowed choices(std::vector<std::string_view> names) { return {0, 0, std::move(names)}; }
inline Allowed existing_path() { return {1, kMaxPathBytes, {}, PathKind::Existing}; }
inline Allowed path_or_name() { return {1, kMaxPathBytes, {}, PathKind::PathOrName}; }
inline Allowed new_path() { return {1, kMaxPathBytes, {}, PathKind::New}; }

/// Declares one field of a record. `T` is one of the types of Record::Value.
template <class T>
Setting field(std::string_view name, const Allowed& allowed, std::string_view help) {
  static_assert(kIsAlternative<T, Record::Value>);
  const auto no_member = [](const RequestView&) {
    return Slot(std::in_place_type<std::optional<T>*>);
  };
  return make_setting(name, no_member, {}, allowed, help);
}

inline Allowed records(std::vector<Setting> fields,
                       std::string (*compact_form)(const Json&) = nullptr) {
  return {1, kMaxPathBytes, {}, PathKind::PathOrName, std::move(fields), compact_form};
}

/// Turns a MEMBER into the function that finds it in whichever of the types has it.
template <class Types>
struct MemberFinder;

template <class... Types>
struct MemberFinder<std::variant<Types...>> {
  template <class Access>
  MemberFinder(Access /*member*/) : find(find_in_any<Access>) {
    static_assert((std::invocable<Access, Types&> || ...), "No request type has this member.");
  }

  Slot (*find)(const RequestView&);

 private:
  template <class Access>
  static Slot find_in_any(const RequestView& request) {
    Slot slot;
    (find_in<Access, Types>(request, slot) || ...);
    return slot;
  }

  template <class Access, class Type>
  static bool find_in(const RequestView& request, Slot& slot) {
    if constexpr (std::invocable<Access, Type&>) {
      const bool matches = *request.type == typeid(Type);
      slot = matches ? Access()(*static_cast<Type*>(request.address)) : nullptr;
      return matches;
    }
    return false;
  }
};

/// One row of a table of settings. The help is also the studio's tooltip.
template <class Types>
struct DeclarationFor {
  std::string_view name;
  FormLabel label;
  MemberFinder<Types> member;
  Allowed allowed;
  std::string_view help;
};

using Declaration = DeclarationFor<AnyRequest>;

template <class Types>
std::vector<Setting> with_scope(Scope scope, const std::vector<DeclarationFor<Types>>& table) {
  std::vector<Setting> settings;
  settings.reserve(table.size());
  for (const auto& [name, label, member, allowed, help] : table)
    settings.emplace_back(make_setting(name, member.find, scope, allowed, help)).label = label;
  return settings;
}

std::vector<Setting> model_settings();
std::vector<Setting> addition_settings();
std::vector<Setting> control_settings();
std::vector<Setting> preprocessor_settings();
std::vector<Setting> picture_settings();
std::vector<Setting> engine_settings();
std::vector<Setting> job_settings();
std::vector<Setting> training_settings();

}  // namespace overpaint::declarations
