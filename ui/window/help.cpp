#include "window/help.h"

#include <QApplication>
#include <QDialog>
#include <QMessageBox>
#include <QTextBrowser>

#include "base/files.h"
#include "widgets/parts.h"

namespace overpaint {

void show_manual(QWidget* parent, const QString& page) {
  auto* dialog = new QDialog(parent);
  dialog->setWindowTitle(QObject::tr("Overpaint's manual"));
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  auto* text = make_widget<QTextBrowser>("manual_text", QObject::tr("The manual"));
  text->setOpenExternalLinks(true);
  text->document()->setDocumentMargin(18);
  text->setSource(
      QUrl::fromLocalFile(text_of((resource_folder() / "manual").string()) + '/' + page));
  QPushButton* back = button("manual_back", QObject::tr("Back"),
                             QObject::tr("Show the page before"), [text] { text->backward(); });
  back->setEnabled(false);
  QObject::connect(text, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
  install_layout(dialog, column_of({row_of({back, nullptr}), text}), kPageMargins);
  dialog->resize(parent->size().boundedTo({920, 1000}));
  dialog->show();
}

void show_about(QWidget* parent) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, QObject::tr("About Overpaint"),
                              "Overpaint " + QApplication::applicationVersion(), QMessageBox::Close,
                              parent);
  box->setInformativeText(QObject::tr("A desktop studio for diffusion models.\n\nIt is built on "
                                      "LibTorch, Qt %1, QCustomPlot and libmypaint. "
                                      "Their licences, and its own, are installed in "
                                      "share/doc/overpaint. Each model has a licence of its own.")
                              .arg(qVersion()));
  box->setIconPixmap(QApplication::windowIcon().pixmap(64));
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace overpaint
