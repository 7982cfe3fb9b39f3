#include "pages/batch/axis_row.h"

#include <QComboBox>
#include <QLineEdit>
#include <QListView>
#include <QRegularExpression>
#include <QStandardItemModel>

#include "base/errors.h"
#include "widgets/fields/editor.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

bool is_free_text(const Setting& setting) {
  return setting.choices.empty() &&
         (setting.holds<std::string>() || setting.holds<Texts>() || setting.has_pictures());
}

QString titles_of(const Setting& setting) {
  QStringList titles;
  for (const QString& choice : choices_of(setting)) titles.append(title_of_choice(choice));
  return titles.join(", ");
}

/// Reads names or titles. Titles have spaces in them, so the longest run of words is tried first.
Texts choices_in(const Setting& setting, const QString& text) {
  static const QRegularExpression separator("[,;|]");
  constexpr int kMostWords = 4;
  Texts values;
  for (const QString& part : text.split(separator)) {
    QStringList words = part.simplified().split(' ', Qt::SkipEmptyParts);
    while (!words.isEmpty()) {
      qsizetype length = std::min<qsizetype>(words.size(), kMostWords);
      while (length > 1 && !choice_named(setting, words.first(length).join(' '))) --length;
      const QString name = words.first(length).join(' ');
      values.push_back(choice_named(setting, name).value_or(name).toStdString());
      words.remove(0, length);
    }
  }
  return values;
}

QString example_for(const Setting& setting) {
  if (!setting.choices.empty()) return titles_of(setting);
  if (is_free_text(setting)) return QObject::tr("first | second | third");
  return setting.holds<Size>()   ? "512x512, 512x768"
         : setting.holds<bool>() ? "true, false"
                                 : QObject::tr("1, 2, 4   or   2 to 6 step 2");
}

}  // namespace

AxisRow::AxisRow(int number)
    : setting_(make_widget<QComboBox>(QString("axis_%1").arg(number),
                                      tr("The setting that changes from picture to picture"))),
      values_(line_edit(QString("values_%1").arg(number),
                        tr("Its values: a list, or a range of numbers"))) {
  setting_->addItem(tr("Nothing"), "");
  for (const Scope scope : {Scope::Picture, Scope::Addition, Scope::Model, Scope::Engine}) {
    for (const Setting& setting : all_settings()) {
      if (setting.scope == scope && can_be_swept(setting))
        setting_->addItem(text_of(setting.name), text_of(setting.name));
    }
  }
  for (const char* field :
       {"control.strength", "control.start", "control.end", "ip-adapter.strength"})
    setting_->addItem(field, field);
  values_->setEnabled(false);
  setFocusProxy(setting_);
  install_layout(this, row_of({setting_, values_}));
  connect(setting_, &QComboBox::currentIndexChanged, this, [this](int index) {
    values_->setEnabled(has_offered_setting());
    values_->setPlaceholderText(
        index > 0 ? example_for(find_setting(setting_->currentText().toStdString())) : "");
    values_->clear();
    given_.reset();
    Q_EMIT changed();
  });
  connect(values_, &QLineEdit::textEdited, this, [this] {
    given_.reset();
    Q_EMIT changed();
  });
}

void AxisRow::offer_only(const std::function<bool(const std::string&)>& is_offered) {
  auto& entries = static_cast<QStandardItemModel&>(*setting_->model());
  for (int row = 1; row < setting_->count(); ++row) {
    const bool offered = is_offered(setting_->itemText(row).toStdString());
    static_cast<QListView*>(setting_->view())->setRowHidden(row, !offered);
    // The arrow keys and the wheel skip only disabled entries.
    entries.item(row)->setEnabled(offered);
  }
  values_->setEnabled(has_offered_setting());
}

bool AxisRow::has_offered_setting() const {
  const int row = setting_->currentIndex();
  return row > 0 && setting_->model()->index(row, 0).flags().testFlag(Qt::ItemIsEnabled);
}

std::optional<Axis> AxisRow::axis() const {
  if (setting_->currentIndex() > 0 && !has_offered_setting()) return std::nullopt;
  if (given_ || setting_->currentIndex() == 0) return given_;
  const Setting& setting = find_setting(setting_->currentText().toStdString());
  const QString text = values_->text();
  static const QRegularExpression range(
      R"(^\s*([\d.]+)\s+to\s+([\d.]+)(?:\s+step\s+([\d.]+))?\s*$)");
  Axis axis{setting_->currentText().toStdString(), {}};
  if (const auto match = range.match(text); match.hasMatch() && !is_free_text(setting)) {
    axis.values = range_values(match.captured(1).toDouble(), match.captured(2).toDouble(),
                               match.hasCaptured(3) ? match.captured(3).toDouble() : 1);
  } else if (!setting.choices.empty()) {
    axis.values = choices_in(setting, text);
  } else {
    // "0,4" stays whole, to be refused, rather than becoming 0 and 4.
    const bool may_be_decimal_comma = setting.holds<double>() && !text.contains('.');
    const QRegularExpression separator(is_free_text(setting)  ? R"(\s\|\s)"
                                       : may_be_decimal_comma ? R"([,;]?\s+|;|,$)"
                                                              : R"([,;\s]+)");
    for (const QString& value : text.split(separator, Qt::SkipEmptyParts))
      axis.values.push_back(value.trimmed().toStdString());
  }
  if (axis.values.empty()) throw InputError("Give the values that ", axis.name, " is to take.");
  for (const std::string& value : axis.values) check_value(setting, value);
  return axis;
}

std::string AxisRow::typed_setting() const {
  return given_ || values_->text().isEmpty() ? ""
                                             : setting_->currentData().toString().toStdString();
}

void AxisRow::set_axis(const std::optional<Axis>& axis) {
  if (axis && setting_->findData(text_of(axis->name)) < 0)
    setting_->addItem(text_of(axis->name), text_of(axis->name));
  setting_->setCurrentIndex(axis ? setting_->findData(text_of(axis->name)) : 0);
  if (axis)
    values_->setText(
        text_of(join(axis->values, is_free_text(find_setting(axis->name)) ? " | " : ", ")));
  given_ = axis;
}

}  // namespace overpaint
