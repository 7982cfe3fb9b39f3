#include "pages/paint/lora_list.h"

#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QToolButton>
#include <QUrl>

#include "state/library_model.h"
#include "widgets/fields/number_editor.h"
#include "widgets/icons.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

/// A tag with separate weights for the text encoder and the UNet is left to the prompt.
QList<QRegularExpressionMatch> lora_tags(const QString& prompt) {
  static const QRegularExpression tag(R"(<lora:([^:<>]+)(?::(-?\d*\.?\d+))?>)");
  QList<QRegularExpressionMatch> tags;
  for (const QRegularExpressionMatch& match : tag.globalMatch(prompt)) tags.append(match);
  return tags;
}

QString trigger_links(const LibraryModel& library, const std::string& name) {
  QStringList links;
  for (const LibraryEntry& entry : library.contents().files) {
    if (entry.kind != "lora" || (entry.name != name && entry.alias != name)) continue;
    for (const QString& words : text_of(entry.triggers).split(',', Qt::SkipEmptyParts)) {
      links.append(
          QString("<a href='%1'>%2</a>")
              .arg(QUrl::toPercentEncoding(words.trimmed()), words.trimmed().toHtmlEscaped()));
    }
    break;
  }
  return links.join(", ");
}

}  // namespace

LoraList::LoraList(const LibraryModel& library, QPlainTextEdit& prompt)
    : library_(library), prompt_(prompt) {
  install_layout(this, new QVBoxLayout);
  hide();
  connect(&prompt, &QPlainTextEdit::textChanged, this, &LoraList::follow_prompt);
  connect(&library, &LibraryModel::modelReset, this, [this] {
    names_.clear();
    follow_prompt();
  });
}

void LoraList::follow_prompt() {
  const QList<QRegularExpressionMatch> tags = lora_tags(prompt_.toPlainText());
  QStringList names;
  for (const QRegularExpressionMatch& tag : tags) names.append(tag.captured(1));
  if (std::exchange(names_, names) != names) {
    weights_.clear();
    while (const std::unique_ptr<QLayoutItem> row{layout()->takeAt(0)}) {
      row->widget()->hide();
      row->widget()->deleteLater();
    }
    for (int index = 0; index < names.size(); ++index)
      layout()->addWidget(make_row(index, names[index]));
    setVisible(!names.isEmpty());
  }
  const QScopedValueRollback guard(is_being_set_, true);
  for (int index = 0; index < tags.size(); ++index) {
    const double weight = tags[index].hasCaptured(2) ? tags[index].captured(2).toDouble() : 1;
    if (weights_[index]->number() != weight) weights_[index]->set_value(weight);
  }
}

QWidget* LoraList::make_row(int index, const QString& name) {
  const QString prefix = QString("lora_%1_").arg(index + 1);
  QLabel* title = caption(prefix + "name");
  title->setText(name);
  title->setForegroundRole(QPalette::WindowText);
  auto* weight = weights_.emplace_back(
      new NumberEditor(find_setting("lora").find_field("weight"), 2, 0.05, 1));
  weight->set_slider_least(-1);
  weight->field()->setObjectName(prefix + "weight");
  weight->field()->setAccessibleName(tr("Weight of %1").arg(name));
  connect(weight, &Editor::changed, this, [=, this] {
    if (!is_being_set_) rewrite_tag(index, weight->number());
  });
  auto* remove =
      make_widget<QToolButton>(prefix + "remove", tr("Take this LoRA out of the prompt"));
  remove->setIcon(icon_named("discard_result"));
  remove->setAutoRaise(true);
  remove->setAccessibleName(remove->toolTip());
  connect(remove, &QToolButton::clicked, this, [=, this] { rewrite_tag(index, std::nullopt); });
  QBoxLayout* column = column_of({row_of({{title, 2}, {weight, 3}, remove})});
  if (const QString links = trigger_links(library_, name.toStdString()); !links.isEmpty()) {
    QLabel* triggers =
        muted_paragraph(prefix + "triggers", tr("Add a trigger word: %1").arg(links));
    triggers->setTextFormat(Qt::RichText);
    triggers->setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    connect(triggers, &QLabel::linkActivated, this, [this](const QString& link) {
      Q_EMIT words_chosen(QUrl::fromPercentEncoding(link.toUtf8()));
    });
    column->addWidget(triggers);
  }
  column->setSpacing(0);
  return install_layout(new QWidget, column);
}

void LoraList::rewrite_tag(int index, std::optional<double> weight) {
  const QRegularExpressionMatch tag = lora_tags(prompt_.toPlainText()).at(index);
  QTextCursor cursor(prompt_.document());
  cursor.setPosition(static_cast<int>(tag.capturedStart()));
  cursor.setPosition(static_cast<int>(tag.capturedEnd()), QTextCursor::KeepAnchor);
  cursor.insertText(weight ? QString("<lora:%1:%2>").arg(tag.captured(1), QString::number(*weight))
                           : "");
}

}  // namespace overpaint
