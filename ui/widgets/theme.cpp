#include "widgets/theme.h"

#include <QApplication>
#include <QPalette>
#include <QToolTip>

namespace overpaint {
namespace {

struct Colours {
  QColor window, button, base, alternate, line, text, muted, faint, offer, notice, error;
};

const Colours kDark{0x27282c, 0x3a3b40, 0x1a1b1e, 0x202126, 0x4a4c52, 0xe6e7ea,
                    0x9a9ca5, 0x6a6c74, 0x23364f, 0x443d24, 0x54292b};
const Colours kLight{0xeeeff1, 0xf8f8fa, 0xffffff, 0xf4f5f7, 0xc3c5cc, 0x1d1e22,
                     0x62656e, 0xa9abb3, 0xd5e4fa, 0xfaefc4, 0xf9d5d5};

constexpr const char* kStyleSheet = R"(
    QLabel[heading] { font-weight: bold; }
    QFrame[tone] { border-radius: 6px; }
    QFrame#staging { background: palette(window); border: 1px solid %7; border-radius: 8px; }
    QFrame[tone="offer"] { background: %1; }
    QFrame[tone="notice"] { background: %2; }
    QFrame[tone="error"] { background: %3; }
    QTabBar::tab { background: none; color: %4; padding: 6px 18px; border: none;
                   border-bottom: 2px solid transparent; }
    QTabBar::tab:selected { color: %5; border-bottom-color: #3574d4; }
    QTabBar { qproperty-drawBase: 0; }
    QScrollBar { background: none; border: none; }
    QScrollBar:vertical { width: 10px; }
    QScrollBar:horizontal { height: 10px; }
    QScrollBar::handle { background: %7; border-radius: 3px; margin: 2px; }
    QScrollBar::handle:vertical { min-height: 24px; }
    QScrollBar::handle:horizontal { min-width: 24px; }
    QScrollBar::handle:hover { background: %4; }
    QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
    QScrollBar::add-page, QScrollBar::sub-page { background: none; }
    QCheckBox::indicator:unchecked { background: %6; border: 1px solid %4; border-radius: 2px; }
    QSplitter::handle { image: none; }
    QProgressBar { background: %6; border: none; border-radius: 3px; }
    QProgressBar::chunk { background: #3574d4; border-radius: 3px; }
    QToolButton[autoRaise="true"] { border: 1px solid transparent; border-radius: 4px; padding: 3px; }
    QToolButton[autoRaise="true"]:hover { background: %7; }
    QToolButton[autoRaise="true"]:checked, QToolButton#live:checked {
        background: %1; border: 1px solid #3574d4; border-radius: 4px; }
    QToolButton[fold] { border: 1px solid transparent; border-radius: 4px; background: none; }
    QToolButton[autoRaise="true"]:focus, QToolButton[fold]:focus { border-color: %4; }
    QPushButton[primary]:enabled { background: #3574d4; color: white; font-weight: bold; padding: 5px 14px;
                                   border: 1px solid transparent; border-radius: 4px; }
    QPushButton[primary]:focus { border-color: %5; }
    QToolButton#generate { background: #3574d4; color: white; font-weight: bold;
                           border: 1px solid transparent; border-radius: 4px; }
    QToolButton#generate:hover { background: #4583e2; }
    QToolButton#generate:focus { border-color: %5; }
    QToolButton#generate:disabled { background: %1; color: %4; }
)";

}  // namespace

void apply_theme(bool is_light) {
  const Colours& colours = is_light ? kLight : kDark;
  QPalette palette(colours.button, colours.window);
  palette.setColor(QPalette::Base, colours.base);
  palette.setColor(QPalette::AlternateBase, colours.alternate);
  palette.setColor(QPalette::Mid, colours.line);
  palette.setColor(QPalette::PlaceholderText, colours.muted);
  palette.setColor(QPalette::Highlight, 0x3574d4);
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::ToolTipBase, colours.button);
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, colours.faint);
  }
  palette.setColor(QPalette::Disabled, QPalette::Highlight, colours.line);
  // Under a style sheet, widgets keep the palette that they were first given.
  qApp->setStyleSheet("");
  QApplication::setStyle("Fusion");
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
  qApp->setStyleSheet(QString(kStyleSheet)
                          .arg(colours.offer.name(), colours.notice.name(), colours.error.name(),
                               colours.muted.name(), colours.text.name(), colours.base.name(),
                               colours.line.name()));
}

}  // namespace overpaint
