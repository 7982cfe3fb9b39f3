#include "pages/models/memory_bar.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "state/text.h"
#include "widgets/theme.h"

namespace overpaint {
namespace {

constexpr int kThinBarHeight = 6;

/// Divides a rectangle among the parts. Each gets `least` pixels, and the rest by its bytes.
QRect slice_of(const QList<MemoryBar::Part>& parts, int index, const QRect& whole, int least) {
  const auto edge = [&](int before) {
    int64_t bytes = 0;
    int64_t total = 0;
    for (int at = 0; at < parts.size(); ++at) {
      bytes += at < before ? parts[at].bytes : 0;
      total += parts[at].bytes;
    }
    const int64_t room = whole.width() - least * parts.size();
    return before * least + static_cast<int>(room * bytes / std::max<int64_t>(total, 1));
  };
  return {whole.left() + edge(index), whole.top(), edge(index + 1) - edge(index), whole.height()};
}

}  // namespace

QColor component_colour(int index) {
  // These are told apart with any kind of colour blindness, and black text is readable on each.
  constexpr std::array<QRgb, 7> kColours{0x56b4e9, 0x2fb58f, 0xe69f00, 0xcc79a7,
                                         0xf0e442, 0xe8743b, 0x9b8cff};
  return kColours.at(index % kColours.size());
}

MemoryBar::MemoryBar(const QString& name) {
  setObjectName(name);
  setFixedHeight(4 * fontMetrics().lineSpacing() + 2 * kThinBarHeight);
}

void MemoryBar::show_status(const reply::Status& status, const reply::Status::Memory& memory,
                            const char* state) {
  parts_.clear();
  int64_t rest = memory.ours;
  for (int index = 0; index < std::ssize(status.components); ++index) {
    const reply::Status::Component& component = status.components[index];
    if (component.state != state) continue;
    parts_.append(
        {capitalised(text_of(component.title)), component.bytes, component_colour(index), index});
    rest -= component.bytes;
  }
  parts_.append({tr("Engine and working memory"), std::max<int64_t>(rest, 0), 0xa6a9b1});
  shares_ = {{"Overpaint", memory.ours, kAccent},
             {tr("Other programs"), std::max<int64_t>(memory.total - memory.free - memory.ours, 0),
              0x80838c},
             {tr("Free"), memory.free}};
  title_ = tr("%1: Overpaint uses %2, and %3 of %4 is free")
               .arg(memory.name ? text_of(*memory.name) : tr("Main memory"), size_text(memory.ours),
                    size_text(memory.free), size_text(memory.total));
  setAccessibleName(title_);
  update();
}

QRect MemoryBar::place_of(int part) const {
  constexpr int kLeastWidth = 26;
  const int top = fontMetrics().lineSpacing() + 3 * kThinBarHeight;
  return slice_of(parts_, part, {0, top, width(), height() - top}, kLeastWidth);
}

const MemoryBar::Part* MemoryBar::part_at(QPoint point) const {
  for (int index = 0; index < parts_.size(); ++index) {
    if (place_of(index).contains(point)) return &parts_[index];
  }
  return nullptr;
}

void MemoryBar::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.drawText(rect(), Qt::AlignTop, fontMetrics().elidedText(title_, Qt::ElideRight, width()));
  const QRect thin(0, fontMetrics().lineSpacing() + kThinBarHeight, width(), kThinBarHeight);
  for (int index = 0; index < shares_.size(); ++index) {
    const QColor colour = shares_[index].colour;
    painter.fillRect(slice_of(shares_, index, thin, 0),
                     colour.isValid() ? colour : theme_colours().line);
  }
  painter.setPen(Qt::black);
  for (int index = 0; index < parts_.size(); ++index) {
    const QRect place = place_of(index).adjusted(0, 0, -2, 0);
    painter.fillRect(place, parts_[index].colour);
    const QString size = size_text(parts_[index].bytes);
    if (fontMetrics().horizontalAdvance(size) > place.width() - 4) continue;
    painter.drawText(
        place, Qt::AlignCenter,
        fontMetrics().elidedText(parts_[index].name, Qt::ElideRight, place.width() - 4) + '\n' +
            size);
  }
}

void MemoryBar::mousePressEvent(QMouseEvent* event) {
  const Part* part = part_at(event->pos());
  if (part && part->component >= 0)
    Q_EMIT menu_requested(part->component, event->globalPosition().toPoint());
}

bool MemoryBar::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto& help = *static_cast<QHelpEvent*>(event);
  const Part* part = part_at(help.pos());
  QStringList lines;
  for (const Part& each : part ? QList{*part} : shares_)
    lines.append(tr("%1: %2").arg(each.name, size_text(each.bytes)));
  QToolTip::showText(help.globalPos(), lines.join('\n'), this);
  return true;
}

}  // namespace overpaint
