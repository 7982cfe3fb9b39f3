#include "window/command_palette.h"

#include <QKeyEvent>
#include <QMenuBar>
#include <map>

#include "widgets/parts.h"

namespace overpaint {

CommandPalette::CommandPalette(const QMenuBar& menus, QWidget* window)
    : QDialog(window),
      search_(line_edit("command_search", tr("Words of a command's name or help"),
                        tr("Search the commands"))),
      list_(table("command_list", {tr("Command"), tr("Menu"), tr("Keys")})) {
  setWindowTitle(tr("Commands"));
  setAttribute(Qt::WA_DeleteOnClose);
  for (const QAction* title : menus.actions()) {
    for (QAction* action : title->menu()->actions()) {
      if (!action->isSeparator() && !action->menu() && action->objectName() != "command_palette")
        commands_.append({action, title->iconText()});
    }
  }
  list_->setHeaderHidden(true);
  list_->setFocusPolicy(Qt::NoFocus);
  list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  list_->header()->setStretchLastSection(false);
  install_layout(this, column_of({search_, list_}), {8, 8, 8, 8});
  resize(fontMetrics().averageCharWidth() * 80, fontMetrics().height() * 24);
  connect(search_, &QLineEdit::textChanged, this, &CommandPalette::filter);
  connect(search_, &QLineEdit::returnPressed, this, &CommandPalette::run_current);
  connect(list_, &QTreeWidget::itemClicked, this, &CommandPalette::run_current);
  filter();
}

void CommandPalette::filter() {
  const QStringList words = search_->text().split(' ', Qt::SkipEmptyParts);
  const auto has_words = [&](const QString& text) {
    return std::ranges::all_of(
        words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
  };
  // Commands that can run come first, and among them those whose name matches.
  std::multimap<std::pair<bool, bool>, QTreeWidgetItem*> ranked;
  for (const auto& [action, menu] : std::as_const(commands_)) {
    const QString name = action->text().remove('&');
    if (!has_words(name + ' ' + menu + ' ' + action->toolTip())) continue;
    auto* item =
        new QTreeWidgetItem({name, menu, action->shortcut().toString(QKeySequence::NativeText)});
    item->setData(0, Qt::UserRole, QVariant::fromValue(action));
    item->setToolTip(0, action->toolTip());
    item->setDisabled(!action->isEnabled());
    ranked.emplace(std::pair(!action->isEnabled(), !has_words(name)), item);
  }
  list_->clear();
  for (const auto& [rank, item] : ranked) list_->addTopLevelItem(item);
  list_->setCurrentItem(list_->topLevelItem(0));
}

void CommandPalette::run_current() {
  const QTreeWidgetItem* item = list_->currentItem();
  if (!item || item->isDisabled()) return;
  auto* action = item->data(0, Qt::UserRole).value<QAction*>();
  accept();
  action->trigger();
}

void CommandPalette::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Up && event->key() != Qt::Key_Down)
    return QDialog::keyPressEvent(event);
  const int row = list_->currentIndex().row() + (event->key() == Qt::Key_Up ? -1 : 1);
  if (QTreeWidgetItem* item = list_->topLevelItem(row)) list_->setCurrentItem(item);
}

}  // namespace overpaint
