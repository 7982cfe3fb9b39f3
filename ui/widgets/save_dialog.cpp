#include "widgets/save_dialog.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QRegularExpression>

namespace overpaint {

void ask_where_to_save(QWidget* parent, const QString& title, const QString& place,
                       const QString& filters, const PathTaker& chosen) {
  auto* dialog = new QFileDialog(parent, title, place, filters);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  // Qt's default suffix is not used: it is added after the desktop's dialog has looked for a file
  // to replace, and so would let one be replaced unasked.
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, [=](const QString& path) {
    if (!QFileInfo(path).suffix().isEmpty()) return chosen(path);
    // A desktop's dialog may not say which filter was chosen, and the first then counts.
    const QString suffix = QRegularExpression(R"(\*(\.\w+))")
                               .match(dialog->selectedNameFilter() + filters)
                               .captured(1);
    confirm_replacing(parent, path + suffix, chosen);
  });
  dialog->open();
}

void confirm_replacing(QWidget* parent, const QString& path, const PathTaker& confirmed) {
  if (!QFileInfo::exists(path)) return confirmed(path);
  const QString text = QObject::tr("Replace “%1”?\n\nA file of that name exists already.");
  auto* question =
      new QMessageBox(QMessageBox::NoIcon, "Overpaint", text.arg(QFileInfo(path).fileName()),
                      QMessageBox::Yes | QMessageBox::No, parent);
  question->setTextFormat(Qt::PlainText);
  question->setDefaultButton(QMessageBox::No);
  question->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(question, &QDialog::finished, parent, [=](int answer) {
    if (answer == QMessageBox::Yes) confirmed(path);
  });
  question->open();
}

}  // namespace overpaint
