#pragma once

#include <QFrame>

class QBoxLayout;
class QLabel;
class QStackedWidget;

namespace overpaint {

/// The buttons that choose a page, in groups, over a line that says what the page is for.
class PageBar : public QFrame {
  Q_OBJECT

 public:
  struct Page {
    QWidget* widget;
    /// The action's name is "page_<name>".
    const char* name;
    QString title;
    QString purpose;
    /// Ctrl with this digit shows the page.
    int digit;
    /// The page of the manual.
    const char* manual;
  };

  /// `beside_tabs` and `beside_purpose` stand at the right ends of the two lines.
  PageBar(QStackedWidget& pages, QWidget* beside_tabs, QWidget* beside_purpose);

  void add_group(const QString& title, const QList<Page>& pages);
  const QList<QAction*>& page_actions() const { return actions_; }
  const Page& current() const;

 private:
  void show_current();

  QStackedWidget& stack_;
  QBoxLayout* tabs_;
  QLabel* purpose_;
  /// These are in the order of the stack.
  QList<Page> pages_;
  QList<QAction*> actions_;
};

}  // namespace overpaint
