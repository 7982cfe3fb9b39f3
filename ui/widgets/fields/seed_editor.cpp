#include "widgets/fields/seed_editor.h"

#include <QLineEdit>

#include "widgets/actions.h"

namespace overpaint {

SeedEditor::SeedEditor()
    : LineEditor(tr("Random")),
      new_action(make_action(this, "new_seed", tr("&New seed"), {"Ctrl+R"},
                             tr("Draw a new seed and keep it"),
                             [this] { set_value(random_seed()); })),
      lock_action(checkable(make_action(this, "lock_seed", tr("&Lock the seed"), {"Ctrl+K"},
                                        tr("Keep one seed, or draw another for each picture"),
                                        [this](bool locked) { lock(locked); }))),
      reuse_action(make_action(this, "reuse_seed", tr("&Reuse the result's seed"), {"Ctrl+Shift+R"},
                               tr("Use the seed of the result that is shown"),
                               [this] { set_value(last_.value()); })) {
  reuse_action->setEnabled(false);
  connect(this, &Editor::changed, this, [this] { lock_action->setChecked(!value().is_null()); });
  assemble(find_setting("seed"), line_,
           {line_, tool_button(new_action), tool_button(lock_action), tool_button(reuse_action)});
  for (QToolButton* button : findChildren<QToolButton*>())
    button->setFixedSize(QSize(1, 1) * line_->sizeHint().height());
}

void SeedEditor::set_last(uint64_t seed) {
  last_ = seed;
  reuse_action->setEnabled(true);
}

void SeedEditor::lock(bool locked) {
  set_value(locked ? Json(last_.value_or(random_seed())) : Json());
}

}  // namespace overpaint
