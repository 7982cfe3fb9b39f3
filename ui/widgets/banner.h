#pragma once

#include <QFrame>
#include <functional>

class QHBoxLayout;
class QLabel;
class QPushButton;

namespace overpaint {

/// A message that stays until it is dismissed, and blocks nothing.
class Banner : public QFrame {
  Q_OBJECT

 public:
  enum class Tone : uint8_t { Offer, Success, Notice, Error };

  Banner(Tone tone, const QString& name);

  /// Adds a line, unless it is already shown, and shows the banner.
  void say(const QString& line);
  /// The same for a success. The banner has that tone as long as it says nothing else.
  void confirm(const QString& line);
  QPushButton* add_button(const QString& name, const QString& text,
                          const std::function<void()>& pressed);
  /// Adds a button that clears the banner and then calls `pressed`.
  void offer(const QString& name, const QString& text, const std::function<void()>& pressed);
  void clear();

  QString text() const { return lines_.join('\n'); }

 Q_SIGNALS:
  void dismissed();

 private:
  void show_tone(Tone tone);

  Tone tone_;
  QStringList lines_;
  QLabel* label_;
  QHBoxLayout* buttons_;
};

}  // namespace overpaint
