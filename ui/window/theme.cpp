#include "window/theme.h"

#include <QApplication>
#include <QPalette>

namespace overpaint {

void apply_theme() {
  QApplication::setStyle("Fusion");
  QPalette palette(QColor(0x3a3b40), QColor(0x27282c));
  palette.setColor(QPalette::Base, 0x1a1b1e);
  palette.setColor(QPalette::PlaceholderText, 0x9a9ca5);
  palette.setColor(QPalette::Highlight, 0x3574d4);
  palette.setColor(QPalette::HighlightedText, Qt::white);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(role, 0xe6e7ea);
    palette.setColor(QPalette::Disabled, role, 0x74767e);
  }
  palette.setColor(QPalette::Disabled, QPalette::Highlight, 0x4a4c52);
  QApplication::setPalette(palette);
  qApp->setStyleSheet(R"(
    QLabel[heading] { font-weight: bold; }
    QFrame[tone] { border-radius: 6px; }
    QFrame[tone="offer"] { background: #23364f; }
    QFrame[tone="notice"] { background: #443d24; }
    QFrame[tone="error"] { background: #54292b; }
    QTabBar::tab { background: none; color: #9a9ca5; padding: 6px 18px; border: none;
                   border-bottom: 2px solid transparent; }
    QTabBar::tab:selected { color: #e6e7ea; border-bottom-color: #3574d4; }
    QTabBar { qproperty-drawBase: 0; }
    QProgressBar { background: #1a1b1e; border: none; border-radius: 3px; }
    QProgressBar::chunk { background: #3574d4; border-radius: 3px; }
    QToolButton#generate { background: #3574d4; color: white; font-weight: bold;
                           border: 1px solid transparent; border-radius: 4px; }
    QToolButton#generate:hover { background: #4583e2; }
    QToolButton#generate:focus { border-color: white; }
    QToolButton#generate:disabled { background: #33415a; color: #8b93a3; }
  )");
}

}  // namespace overpaint
