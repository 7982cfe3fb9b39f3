#include "pages/batch/axis_row.h"

#include <QComboBox>
#include <QListView>
#include <QStandardItemModel>

#include "base/errors.h"
#include "pages/batch/sweep_values.h"
#include "state/setting_texts.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

constexpr std::array kUsualSweeps{"strength", "guidance", "steps", "seed", "prompt",
                                  "sampler",  "schedule", "model", "lora", "size"};

QString sweep_title(const std::string& name) {
  const Setting& setting = find_setting(name);
  if (const std::optional<FieldPath> path = FieldPath::parse(name))
    return AxisRow::tr("%1: %2").arg(title_of(find_setting(path->setting)), title_of(setting));
  return setting.label.group == FormGroup::SecondPass
             ? AxisRow::tr("Second pass: %1").arg(title_of(setting))
             : title_of(setting);
}

}  // namespace

AxisRow::AxisRow(int number)
    : setting_(make_widget<QComboBox>(QString("axis_%1").arg(number),
                                      tr("The setting that changes from picture to picture"))),
      values_(line_edit(QString("values_%1").arg(number),
                        tr("The values to try, with commas between them"),
                        tr("The values to try"))),
      texts_(make_widget<QPlainTextEdit>(QString("texts_%1").arg(number),
                                         tr("The values to try, one on each line"))),
      choices_(menu_button(QString("choices_%1").arg(number), tr("Choose"),
                           tr("Tick the values to try"))),
      problem_(paragraph()),
      range_(make_range(number)),
      editors_(install_layout(new QWidget,
                              column_of({range_, row_of({values_, choices_}), texts_, problem_}))) {
  list_settings();
  texts_->setPlaceholderText(texts_->toolTip());
  texts_->setTabChangesFocus(true);
  texts_->setFixedHeight(4 * fontMetrics().lineSpacing() + 14);
  problem_->setObjectName(values_->objectName() + "_problem");
  problem_->setProperty("problem", true);
  setFocusProxy(setting_);
  install_layout(this, column_of({setting_, editors_}));
  show_editors();
  connect(setting_, &QComboBox::currentIndexChanged, this, &AxisRow::show_editors);
  connect(values_, &QLineEdit::textChanged, this, &AxisRow::notify_edited);
  connect(texts_, &QPlainTextEdit::textChanged, this, &AxisRow::notify_edited);
  connect(choices_->menu(), &QMenu::aboutToShow, this, &AxisRow::fill_menu);
}

void AxisRow::list_settings() {
  setting_->setMaxVisibleItems(20);
  setting_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  setting_->addItem(tr("Nothing"), "");
  for (const char* usual : kUsualSweeps) setting_->addItem(sweep_title(usual), usual);
  setting_->insertSeparator(setting_->count());
  Texts others{"control.strength", "control.start", "control.end", "ip-adapter.strength"};
  for (const Setting& setting : all_settings()) {
    if (can_be_swept(setting) && std::ranges::count(kUsualSweeps, setting.name) == 0)
      others.emplace_back(setting.name);
  }
  std::ranges::sort(others, {},
                    [](const std::string& other) { return sweep_title(other).toLower(); });
  for (const std::string& other : others) setting_->addItem(sweep_title(other), text_of(other));
}

QWidget* AxisRow::make_range(int number) {
  auto* row = new QHBoxLayout;
  for (const auto& [part, label, help] : {std::tuple("from", tr("From"), tr("The first value")),
                                          {"to", tr("to"), tr("The last value")},
                                          {"step", tr("by"), tr("The distance between values")}}) {
    auto* bound = bounds_.emplace_back(
        make_widget<QDoubleSpinBox>(QString("%1_%2").arg(part).arg(number), help));
    bound->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(bound, &QDoubleSpinBox::valueChanged, this, &AxisRow::apply_range);
    row->addWidget(new QLabel(label));
    row->addWidget(bound, 1);
  }
  return install_layout(new QWidget, row);
}

std::string AxisRow::name() const { return setting_->currentData().toString().toStdString(); }

QString AxisRow::typed_values() const {
  return texts_->isHidden() ? values_->text() : texts_->toPlainText();
}

void AxisRow::show_editors() {
  editors_->setVisible(has_setting());
  editors_->setEnabled(has_offered_setting());
  values_->clear();
  texts_->clear();
  if (!has_setting()) return notify_edited();
  const Setting& setting = find_setting(name());
  const bool is_number =
      setting.holds<double>() || setting.holds<int>() || setting.holds<uint64_t>();
  range_->setVisible(is_number);
  values_->setVisible(!is_free_text(setting));
  texts_->setVisible(is_free_text(setting));
  choices_->setVisible(!offered_values(setting).isEmpty());
  if (!is_number) return notify_edited();
  const NumberRange usual = usual_range(setting);
  constexpr double kLargestSeed = 4e9;
  const std::array starts{usual.from, usual.to, usual.step};
  for (size_t index = 0; QDoubleSpinBox * bound : std::as_const(bounds_)) {
    const QSignalBlocker blocker(bound);
    const double least_step = setting.holds<double>() ? 0.01 : 1;
    bound->setDecimals(setting.holds<double>() ? 2 : 0);
    bound->setRange(bound == bounds_.back() ? least_step : setting.least,
                    setting.most > 0 ? setting.most : kLargestSeed);
    bound->setSingleStep(usual.step < 1 ? 0.05 : 1);
    bound->setValue(starts.at(index++));
  }
  apply_range();
}

void AxisRow::apply_range() {
  // A long list would hide its own end, so it stays a range.
  constexpr int kMostListed = 12;
  const double from = bounds_[0]->value();
  const double to = std::max(from, bounds_[1]->value());
  const double step = bounds_[2]->value();
  const auto plain = [](double number) { return QString::number(number, 'g', 15); };
  values_->setText((to - from) / step < kMostListed
                       ? text_of(join(range_values(from, to, step), ", "))
                       : QString("%1 to %2 step %3").arg(plain(from), plain(to), plain(step)));
}

void AxisRow::fill_menu() {
  QMenu& menu = *choices_->menu();
  menu.clear();
  const Setting& setting = find_setting(name());
  const Texts ticked = problem_->isHidden() ? read_sweep_values(setting, values_->text()) : Texts();
  for (const QString& value : offered_values(setting)) {
    QAction* entry = menu.addAction(value, this, [this, &menu] {
      QStringList chosen;
      for (const QAction* each : menu.actions()) {
        if (each->isChecked()) chosen.append(each->data().toString());
      }
      values_->setText(chosen.join(", "));
    });
    entry->setData(value);
    entry->setCheckable(true);
    entry->setChecked(std::ranges::count(ticked, read_sweep_values(setting, value).front()) > 0);
  }
}

void AxisRow::notify_edited() {
  given_.reset();
  show_problem();
  Q_EMIT changed();
}

void AxisRow::show_problem() {
  problem_->clear();
  try {
    if (!typed_values().isEmpty()) axis();
  } catch (const InputError& error) {
    problem_->setText(error.what());
  }
  problem_->setVisible(!problem_->text().isEmpty());
  for (QWidget* field : QList<QWidget*>{values_, texts_})
    set_style_property(field, "invalid", !problem_->isHidden());
}

void AxisRow::offer_only(const std::function<bool(const std::string&)>& is_offered) {
  auto& entries = static_cast<QStandardItemModel&>(*setting_->model());
  for (int row = 0; row < setting_->count(); ++row) {
    const std::string listed = setting_->itemData(row).toString().toStdString();
    if (listed.empty()) continue;
    static_cast<QListView*>(setting_->view())->setRowHidden(row, !is_offered(listed));
    // The arrow keys and the wheel skip only disabled entries.
    entries.item(row)->setEnabled(is_offered(listed));
  }
  editors_->setEnabled(has_offered_setting());
}

bool AxisRow::has_offered_setting() const {
  return has_setting() &&
         setting_->model()->index(setting_->currentIndex(), 0).flags().testFlag(Qt::ItemIsEnabled);
}

std::optional<Axis> AxisRow::axis() const {
  if (!has_offered_setting()) return std::nullopt;
  if (given_) return given_;
  const Setting& setting = find_setting(name());
  Axis axis{name(), read_sweep_values(setting, typed_values())};
  if (axis.values.empty())
    throw InputError(
        "", tr("Give the values to try for %1.").arg(setting_->currentText()).toStdString());
  for (const std::string& value : axis.values) check_value(setting, value);
  return axis;
}

std::string AxisRow::typed_setting() const {
  return given_ || typed_values().isEmpty() ? "" : name();
}

void AxisRow::set_axis(const std::optional<Axis>& axis) {
  if (axis && setting_->findData(text_of(axis->name)) < 0)
    setting_->addItem(sweep_title(axis->name), text_of(axis->name));
  setting_->setCurrentIndex(axis ? setting_->findData(text_of(axis->name)) : 0);
  if (axis) {
    values_->setText(text_of(join(axis->values, ", ")));
    texts_->setPlainText(text_of(join(axis->values, "\n")));
    // The range would disagree with the list.
    range_->hide();
  }
  given_ = axis;
  show_problem();
  Q_EMIT changed();
}

}  // namespace overpaint
