#pragma once

#include <QCoreApplication>

#include "settings/settings.h"
#include "state/text.h"

namespace overpaint {

/// Translates a text from a setting's declaration.
inline QString declared_text(std::string_view text) {
  return QCoreApplication::translate("Setting", std::string(text).c_str());
}

inline QString title_of(const Setting& setting) {
  return setting.label.title.empty() ? capitalised(text_of(setting.name))
                                     : declared_text(setting.label.title);
}

inline QString help_of(const Setting& setting) { return declared_text(setting.help); }

}  // namespace overpaint
