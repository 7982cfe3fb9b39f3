#pragma once

#include "widgets/fields/editor.h"

namespace overpaint {

/// A seed that is random while it is empty, and locked while it is not.
class SeedEditor : public LineEditor {
  Q_OBJECT

 public:
  SeedEditor();

  /// Sets the seed that the reuse action takes.
  void set_last(uint64_t seed);

  QAction* const new_action;
  QAction* const lock_action;
  QAction* const reuse_action;

 private:
  void lock(bool locked);

  std::optional<uint64_t> last_;
};

}  // namespace overpaint
