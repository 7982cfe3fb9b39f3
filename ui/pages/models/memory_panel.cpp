#include "pages/models/memory_panel.h"

#include "pages/models/component_row.h"
#include "pages/models/memory_bar.h"
#include "pages/models/quantise_panel.h"
#include "settings/settings.h"
#include "state/session.h"
#include "state/setting_texts.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"

namespace overpaint {

MemoryPanel::MemoryPanel(Session& session, JobReport& report)
    : session_(session),
      report_(report),
      quantiser_(new QuantisePanel(session, report)),
      gpu_bar_(new MemoryBar("gpu_bar")),
      host_bar_(new MemoryBar("host_bar")),
      components_(
          install_layout(make_widget<QWidget>("components"), new QVBoxLayout, {0, 6, 0, 6})) {
  QLayout* header = row_of(
      {heading(tr("Memory")), nullptr,
       button("load_all", tr("Load all"), tr("Load every component"), [this] { act("load", ""); }),
       button("unload_all", tr("Unload all"), tr("Unload every component that is not pinned"),
              [this] { act("unload", ""); })});
  components_->layout()->setSpacing(10);
  install_layout(this,
                 column_of({header, gpu_bar_, host_bar_, components_, quantiser_, make_limits()}));
  gpu_bar_->hide();
  for (const MemoryBar* bar : {gpu_bar_, host_bar_}) {
    connect(bar, &MemoryBar::menu_requested, this,
            [this](int component, QPoint place) { rows_.at(component)->show_menu(place); });
  }
  connect(&session.engine, &EngineClient::status, this, &MemoryPanel::show_status);
  connect(&session.engine, &EngineClient::lost, this, [this] { show_status({}); });
}

QLayout* MemoryPanel::make_limits() {
  limit_ = make_widget<QDoubleSpinBox>("memory_limit", help_of(find_setting("memory-limit")));
  limit_->setRange(0, 4096);
  limit_->setSingleStep(0.5);
  limit_->setSuffix(" GB");
  limit_->setSpecialValueText(tr("None"));
  limit_->setKeyboardTracking(false);
  idle_ = spin_box("idle_unload", help_of(find_setting("idle-unload")), 0, 86'400);
  idle_->setSingleStep(60);
  idle_->setSuffix(" s");
  idle_->setSpecialValueText(tr("Never"));
  const auto show_stored = [this] {
    const Request stored = session_.preferences.engine_settings();
    const std::array blockers{QSignalBlocker(limit_), QSignalBlocker(idle_)};
    limit_->setValue(static_cast<double>(stored.memory_limit.value_or(Bytes()).count) / 1e9);
    idle_->setValue(stored.idle_unload.value_or(0));
  };
  show_stored();
  connect(&session_, &Session::engine_settings_changed, this, show_stored);
  connect(limit_, &QDoubleSpinBox::valueChanged, this, &MemoryPanel::save_limits);
  connect(idle_, &QSpinBox::valueChanged, this, &MemoryPanel::save_limits);
  return row_of({new QLabel(title_of(find_setting("memory-limit"))), limit_, Gap{10},
                 new QLabel(title_of(find_setting("idle-unload"))), idle_, nullptr});
}

void MemoryPanel::show_status(const reply::Status& status) {
  Texts names;
  for (const auto& component : status.components) names.push_back(component.name);
  if (std::exchange(names_, names) != names) make_rows(names);
  for (int row = 0; row < rows_.size(); ++row) rows_[row]->show_component(status.components[row]);
  gpu_bar_->setVisible(status.gpu.has_value());
  gpu_bar_->show_status(status, status.gpu.value_or(reply::Status::Memory()), "device");
  host_bar_->show_status(status, status.host, "host");
}

void MemoryPanel::make_rows(const Texts& names) {
  qDeleteAll(std::exchange(rows_, {}));
  for (const std::string& name : names) {
    auto* row = rows_.emplace_back(
        new ComponentRow(name, component_colour(static_cast<int>(rows_.size()))));
    components_->layout()->addWidget(row);
    connect(row, &ComponentRow::action_requested, this,
            [this, name](const char* action) { act(action, name); });
    connect(row, &ComponentRow::quantising_requested, this,
            [this, name](const char* format) { quantiser_->quantise(name, format); });
  }
}

void MemoryPanel::act(const char* action, const std::string& component) {
  report_.follow(session_.engine.submit(jobs::kMemory, {session_.settings(), action, component}));
}

void MemoryPanel::save_limits() {
  Request limits = session_.preferences.engine_settings();
  limits.memory_limit =
      limit_->value() > 0 ? std::optional(Bytes{qRound64(limit_->value() * 1e9)}) : std::nullopt;
  limits.idle_unload = idle_->value() > 0 ? std::optional(idle_->value()) : std::nullopt;
  report_.follow(session_.set_engine_settings(limits));
}

}  // namespace overpaint
