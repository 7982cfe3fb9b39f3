#pragma once

#include <QFrame>
#include <functional>

class QHBoxLayout;
class QLabel;
class QPushButton;

namespace overpaint {

/// A message across the top of a page, which stays until it is dismissed and blocks nothing.
class Banner : public QFrame {
  Q_OBJECT

 public:
  enum class Tone : uint8_t { Offer, Notice, Error };

  Banner(Tone tone, const QString& name);

  /// Adds a line, unless it is already shown, and shows the banner.
  void say(const QString& line);
  QPushButton* add_button(const QString& name, const QString& text,
                          const std::function<void()>& pressed);
  /// Adds a button that clears the banner and then calls `pressed`.
  void offer(const QString& name, const QString& text, const std::function<void()>& pressed);
  void clear();

  QString text() const { return lines_.join('\n'); }

 Q_SIGNALS:
  void dismissed();

 private:
  QStringList lines_;
  QLabel* label_;
  QHBoxLayout* buttons_;
};

}  // namespace overpaint
