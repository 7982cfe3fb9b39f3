#pragma once

#include "ui/studio.h"

namespace overpaint {

/// Throws unless a step in the studio has worked.
void require(bool has_worked);
QImage screenshot_of(Studio& studio, QSize size);
void save_picture(const QImage& picture, const QString& path);

/// Follows docs/first-steps.md, and saves every picture that the manual shows.
void photograph_for_manual(Studio& studio, const QDir& folder);

}  // namespace overpaint
