#include "widgets/fields/editor.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>

#include "base/errors.h"
#include "presets/preset.h"
#include "state/setting_texts.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

Json text_or_null(const QString& text) {
  return text.isEmpty() ? Json() : Json(text.toStdString());
}

class ChoiceEditor : public Editor {
 public:
  ChoiceEditor(const Setting& setting, const QString& unset) {
    box_->addItem(unset, "");
    for (const QString& choice : choices_of(setting)) add(choice);
    box_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(box_, &QComboBox::currentIndexChanged, this, &Editor::changed);
    connect(box_, &QComboBox::activated, this, &Editor::committed);
    assemble(setting, box_, {box_});
  }

  Json value() const override { return text_or_null(box_->currentData().toString()); }

  void set_value(const Json& value) override {
    if (box_->findData(typed_text(value)) < 0) add(typed_text(value));
    box_->setCurrentIndex(box_->findData(typed_text(value)));
  }

 private:
  void add(const QString& choice) { box_->addItem(title_of_choice(choice), choice); }

  QComboBox* box_ = new QComboBox;
};

class FlagEditor : public Editor {
 public:
  explicit FlagEditor(const Setting& setting) {
    connect(box_, &QCheckBox::toggled, this, &Editor::changed);
    connect(box_, &QCheckBox::clicked, this, &Editor::committed);
    assemble(setting, box_, {box_});
  }

  Json value() const override { return box_->isChecked() ? Json(true) : Json(); }
  void set_value(const Json& value) override { box_->setChecked(typed_text(value) == "true"); }

 private:
  QCheckBox* box_ = new QCheckBox;
};

class PlainLineEditor : public LineEditor {
 public:
  PlainLineEditor(const Setting& setting, const QString& unset)
      : LineEditor(unset), is_size_(setting.holds<Size>()) {
    assemble(setting, line_, {line_});
  }

  Json value() const override {
    return is_size_ ? text_or_null(line_->text().remove(' ')) : LineEditor::value();
  }

 private:
  bool is_size_;
};

class TextEditor : public Editor {
 public:
  TextEditor(const Setting& setting, int lines) : is_list_(setting.holds<Texts>()) {
    text_->setPlaceholderText(is_list_ ? Editor::tr("One on each line") : help_of(setting));
    text_->setTabChangesFocus(true);
    text_->setAcceptDrops(false);
    text_->setFixedHeight(fontMetrics().lineSpacing() * lines + 14);
    text_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(text_, &QPlainTextEdit::textChanged, this, &Editor::changed);
    assemble(setting, text_, {text_});
  }

  Json value() const override {
    if (!is_list_) return text_or_null(text_->toPlainText());
    Json entries;
    for (const QString& line : text_->toPlainText().split('\n')) {
      if (!line.trimmed().isEmpty()) entries.push_back(line.trimmed().toStdString());
    }
    return entries;
  }

  void set_value(const Json& value) override {
    QStringList lines;
    for (const Json& entry : value) lines.append(typed_text(entry));
    const QString text = lines.join('\n');
    if (text == text_->toPlainText()) return;
    if (text_->document()->isEmpty()) return text_->setPlainText(text);
    // Unlike setPlainText, this can be undone in the field.
    QTextCursor cursor(text_->document());
    cursor.select(QTextCursor::Document);
    cursor.insertText(text);
  }

 private:
  bool is_list_;
  QPlainTextEdit* text_ = new QPlainTextEdit;
};

}  // namespace

bool Editor::eventFilter(QObject* part, QEvent* event) {
  if (event->type() != QEvent::Wheel || static_cast<QWidget*>(part)->hasFocus()) return false;
  event->ignore();
  return true;
}

void Editor::assemble(const Setting& setting, QWidget* main, const QList<QWidget*>& parts) {
  main->setObjectName(text_of(setting.name));
  field_ = main;
  // Tab skips any part that stands before the proxy.
  setFocusProxy(parts.front());
  setToolTip(help_of(setting));
  problem_ = paragraph();
  problem_->setObjectName(main->objectName() + "_problem");
  problem_->setProperty("problem", true);
  auto* row = new QHBoxLayout;
  install_layout(this, column_of({row, problem_}));
  layout()->setSpacing(2);
  problem_->hide();
  row->setSpacing(4);
  for (QWidget* part : parts) {
    if (part->toolTip().isEmpty()) part->setToolTip(toolTip());
    if (part->accessibleName().isEmpty())
      part->setAccessibleName(qobject_cast<QPushButton*>(part) ? part->toolTip()
                                                               : title_of(setting));
    if (part->focusPolicy() == Qt::WheelFocus) part->setFocusPolicy(Qt::StrongFocus);
    part->installEventFilter(this);
    row->addWidget(part, part == parts.front() ? 1 : 0);
  }
  if (!setting.label.unit.empty()) row->addWidget(new QLabel(declared_text(setting.label.unit)));
  // A preference has no declaration to be checked against.
  if (setting.find_member)
    connect(this, &Editor::changed, this, [this, &setting] { validate(setting); });
}

QString Editor::problem() const { return problem_->text(); }

void Editor::validate(const Setting& setting) {
  problem_->clear();
  try {
    // This visits each entry of a list, or else the value itself.
    for (const Json& entry : value()) check_value(setting, bare_text(entry));
  } catch (const InputError& error) {
    problem_->setText(error.what());
  }
  problem_->setVisible(!problem().isEmpty());
  field()->setAccessibleDescription(problem());
  set_style_property(field(), "invalid", !problem().isEmpty());
}

QStringList choices_of(const Setting& setting) {
  QStringList choices;
  for (const std::string_view choice : setting.choices) {
    if (!choice.ends_with(":N")) {
      choices.append(text_of(choice));
      continue;
    }
    for (int number = 0; number < 4; ++number)
      choices.append(text_of(choice).chopped(1) + QString::number(number));
  }
  return choices;
}

std::optional<QString> choice_named(const Setting& setting, const QString& text) {
  // This also reads A1111's names, such as "Euler a".
  const auto key = [](const QString& name) {
    return name.simplified().toLower().replace("++", "pp").replace(' ', '_');
  };
  for (const QString& choice : choices_of(setting)) {
    if (key(text) == key(choice) || key(text) == key(title_of_choice(choice))) return choice;
  }
  return std::nullopt;
}

QString title_of_choice(const QString& choice) {
  static const QHash<QString, QString> titles{{"euler_a", Editor::tr("Euler ancestral")},
                                              {"ddim", "DDIM"},
                                              {"dpmpp_2m", "DPM++ 2M"},
                                              {"dpmpp_2m_sde", "DPM++ 2M SDE"},
                                              {"unipc", "UniPC"},
                                              {"lcm", "LCM"},
                                              {"no_norm", Editor::tr("No norm")},
                                              {"dpmpp_sde", "DPM++ SDE"},
                                              {"dpmpp_3m_sde", "DPM++ 3M SDE"},
                                              {"sgm_uniform", Editor::tr("SGM uniform")},
                                              {"whole", Editor::tr("The whole picture")},
                                              {"masked", Editor::tr("The masked part")},
                                              {"sd1", "SD 1.x"},
                                              {"sd2", "SD 2.x"},
                                              {"sdxl", "SDXL"},
                                              {"sdxl_refiner", Editor::tr("SDXL refiner")},
                                              {"v", "v"},
                                              {"v_zero_snr", Editor::tr("v with zero SNR")},
                                              {"cpu", "CPU"},
                                              {"npy", Editor::tr("NumPy dict")},
                                              {"kohya", "kohya"},
                                              {"fp32", "fp32"},
                                              {"bf16", "bf16"},
                                              {"int16", "int16"},
                                              {"adamw", "AdamW"},
                                              {"sgd", "SGD"},
                                              {"mse", "MSE"},
                                              {"fp16", "fp16"}};
  const QString title = choice.startsWith("cuda") ? "GPU " + choice.mid(5) : capitalised(choice);
  return titles.value(choice, title.trimmed());
}

LineEditor::LineEditor(const QString& unset) : line_(new QLineEdit) {
  line_->setPlaceholderText(unset);
  connect(line_, &QLineEdit::textChanged, this, &Editor::changed);
  connect(line_, &QLineEdit::editingFinished, this, &Editor::committed);
}

Json LineEditor::value() const { return text_or_null(line_->text().trimmed()); }

void LineEditor::set_value(const Json& value) {
  const QString text = typed_text(value);
  if (text == line_->text()) return;
  if (line_->text().isEmpty()) return line_->setText(text);
  line_->selectAll();
  line_->insert(text);
}

QString Editor::typed_text(const Json& value) {
  return value.is_null() ? "" : text_of(bare_text(value));
}

Editor* plain_editor(const Setting& setting, const QString& unset) {
  if (!setting.choices.empty() && !setting.holds<Texts>()) return new ChoiceEditor(setting, unset);
  if (setting.holds<bool>()) return new FlagEditor(setting);
  return setting.holds<Texts>() ? text_editor(setting, 2) : new PlainLineEditor(setting, unset);
}

Editor* text_editor(const Setting& setting, int lines) { return new TextEditor(setting, lines); }

}  // namespace overpaint
