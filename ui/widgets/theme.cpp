#include "widgets/theme.h"

#include <QApplication>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolTip>

namespace overpaint {
namespace {

const ThemeColours kDark{0x27282c, 0x383a3f, 0x414349, 0x1a1b1e, 0x202126, 0x23364f, 0x1f4030,
                         0x443d24, 0x54292b, 0xe6e7ea, 0xb0b2ba, 0xffa19a, 0x6a6c74, 0x4a4c52};
const ThemeColours kLight{0xeeeff1, 0xfbfbfc, 0xe0e2e7, 0xffffff, 0xf4f5f7, 0xd5e4fa, 0xd3efdc,
                          0xfaefc4, 0xf9d5d5, 0x1d1e22, 0x595c65, 0xa8201a, 0xa0a2aa, 0xc3c5cc};

/// Each $name stands for a colour.
constexpr const char* kStyleSheet = R"(
    QLabel[heading] { font-weight: bold; }
    QLabel[problem] { color: $invalid; }
    QPlainTextEdit { background: $base; border: 1px solid $line; border-radius: 4px; }
    QPlainTextEdit:focus { border-color: $accent; }
    QLineEdit[invalid="true"], QPlainTextEdit[invalid="true"] { border: 1px solid $invalid; border-radius: 2px; }
    QFrame[tone], QFrame[card], QFrame#staging { border: 1px solid $line; border-radius: 6px; }
    QFrame#staging { background: $window; }
    QFrame[card] { background: $alternate; }
    QFrame[tone="offer"] { background: $offer; }
    QFrame[tone="success"] { background: $success; }
    QFrame[tone="notice"] { background: $notice; }
    QFrame[tone="error"] { background: $error; }
    QFrame#page_bar { background: $alternate; border-bottom: 1px solid $line; }
    QTabBar { qproperty-drawBase: 0; }
    QTabWidget::pane { border: none; margin-top: 6px; }
    QTabBar::tab, QToolButton[tab] { background: none; color: $muted; padding: 5px 8px; border: none;
                                     border-bottom: 2px solid transparent; }
    QTabBar::tab:hover, QToolButton[tab]:hover { color: $text; }
    QTabBar::tab:selected, QToolButton[tab]:checked { color: $text; border-bottom-color: $accent; }
    QTabBar::tab:focus, QToolButton[tab]:focus { background: $hover; }
    QMenuBar { background: $alternate; border: none; }
    QMenuBar::item:selected { background: $hover; }
    QMenu { background: $window; border: 1px solid $line; padding: 4px; }
    QMenu::item { padding: 4px 18px 4px 12px; border-radius: 3px; }
    QMenu::item:selected:enabled { background: $accent; color: white; }
    QMenu::item:disabled { color: $disabled; }
    QMenu::separator { height: 1px; background: $line; margin: 4px; }
    QHeaderView, QTableCornerButton::section { background: $base; border: none; }
    QHeaderView::section { background: $base; color: $muted; border: none; padding: 4px 6px; }
    QTreeView QHeaderView::section { border-bottom: 1px solid $line; }
    QTreeView, QListWidget { border: 1px solid $line; border-radius: 4px; background: $base; }
    QScrollBar { background: none; border: none; }
    QScrollBar:vertical { width: 10px; }
    QScrollBar:horizontal { height: 10px; }
    QScrollBar::handle { background: $line; border-radius: 3px; margin: 2px; }
    QScrollBar::handle:vertical { min-height: 24px; }
    QScrollBar::handle:horizontal { min-width: 24px; }
    QScrollBar::handle:hover { background: $muted; }
    QScrollBar::handle:disabled { background: none; }
    QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
    QScrollBar::add-page, QScrollBar::sub-page { background: none; }
    QCheckBox::indicator:unchecked { background: $base; border: 1px solid $muted; border-radius: 2px; }
    QSplitter::handle { image: none; }
    QProgressBar { background: $line; border: none; border-radius: 3px; }
    QProgressBar::chunk { background: $accent; border-radius: 3px; }
    QToolButton[autoRaise="true"] { border: 1px solid transparent; border-radius: 4px; padding: 3px; }
    QToolButton[autoRaise="true"]:hover { background: $hover; }
    QToolButton[autoRaise="true"]:checked { background: $offer; border-color: $accent; }
    QToolButton[fold] { border: 1px solid transparent; border-radius: 4px; background: none; }
    QToolButton[autoRaise="true"]:focus, QToolButton[fold]:focus { border-color: $muted; }
    QAbstractButton[primary="true"] { background: $accent; color: white; font-weight: bold; padding: 4px 14px;
                               border: 1px solid transparent; border-radius: 4px; }
    QAbstractButton[primary="true"]:hover, QAbstractButton[primary="true"]:focus { border-color: $text; }
    QAbstractButton[primary="true"]:disabled { background: $button; color: $disabled; }
)";

/// Fusion, without the gradients on buttons, combo boxes and text fields.
class FlatStyle : public QProxyStyle {
 public:
  FlatStyle() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override {
    if (element != PE_PanelButtonCommand && element != PE_FrameLineEdit)
      return QProxyStyle::drawPrimitive(element, option, painter, widget);
    const ThemeColours& colours = theme_colours();
    const bool is_button = element == PE_PanelButtonCommand;
    const bool is_down = is_button && option->state.testAnyFlags(State_Sunken | State_On);
    const bool is_hovered = option->state.testFlags(State_MouseOver | State_Enabled);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(is_down || option->state.testFlag(State_HasFocus) ? QColor(kAccent)
                                                                      : colours.line);
    painter->setBrush(is_down ? colours.offer : is_hovered ? colours.hover : colours.button);
    if (!is_button) painter->setBrush(Qt::NoBrush);
    painter->drawRoundedRect(QRectF(option->rect).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
    painter->restore();
  }
};

QString style_sheet(const ThemeColours& colours) {
  QString sheet = kStyleSheet;
  for (const auto& [name, colour] : {std::pair("$window", colours.window),
                                     {"$button", colours.button},
                                     {"$hover", colours.hover},
                                     {"$base", colours.base},
                                     {"$alternate", colours.alternate},
                                     {"$offer", colours.offer},
                                     {"$success", colours.success},
                                     {"$notice", colours.notice},
                                     {"$error", colours.error},
                                     {"$text", colours.text},
                                     {"$muted", colours.muted},
                                     {"$invalid", colours.invalid},
                                     {"$disabled", colours.disabled},
                                     {"$line", colours.line},
                                     {"$accent", QColor(kAccent)}})
    sheet.replace(name, colour.name());
  return sheet;
}

}  // namespace

const ThemeColours& theme_colours(bool is_light) { return is_light ? kLight : kDark; }

const ThemeColours& theme_colours() {
  return theme_colours(QApplication::palette().base().color().lightness() > 128);
}

void apply_theme(bool is_light) {
  const ThemeColours& colours = theme_colours(is_light);
  QPalette palette(colours.button, colours.window);
  palette.setColor(QPalette::Base, colours.base);
  palette.setColor(QPalette::AlternateBase, colours.alternate);
  palette.setColor(QPalette::Mid, colours.line);
  palette.setColor(QPalette::PlaceholderText, colours.muted);
  palette.setColor(QPalette::Highlight, kAccent);
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::ToolTipBase, colours.button);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                          QPalette::ToolTipText, QPalette::Link}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, colours.disabled);
  }
  palette.setColor(QPalette::Disabled, QPalette::Highlight, colours.line);
  // Under a style sheet, widgets keep the palette that they were first given.
  qApp->setStyleSheet("");
  QApplication::setStyle(new FlatStyle);
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
  qApp->setStyleSheet(style_sheet(colours));
}

}  // namespace overpaint
