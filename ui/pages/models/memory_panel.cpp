#include "pages/models/memory_panel.h"

#include <QMenu>

#include "pages/models/memory_plot.h"
#include "pages/models/quantise_panel.h"
#include "settings/settings.h"
#include "state/session.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

QString state_of(const reply::Status::Component& component) {
  if (component.state == "offline") return QObject::tr("Offline");
  return component.state == "host" ? QObject::tr("Host memory") : QObject::tr("GPU");
}

/// Plots the components that are in the given state.
void plot(MemoryPlot& plot, const reply::Status::Memory& memory, const reply::Status& status,
          const char* state) {
  QList<MemoryPlot::Layer> layers;
  for (const auto& component : status.components)
    layers.append(
        {capitalised(text_of(component.title)), component.state == state ? component.bytes : 0});
  plot.add_sample(memory.name ? text_of(*memory.name) : QObject::tr("Host memory"), layers,
                  memory.ours, memory.free, memory.total);
}

}  // namespace

MemoryPanel::MemoryPanel(Session& session, JobReport& report)
    : session_(session),
      report_(report),
      components_(table("components",
                        {tr("Component"), tr("State"), tr("Precision"), tr("Size"), tr("Pinned"),
                         tr("Why it was loaded or unloaded"), tr("Stored as")})),
      quantiser_(new QuantisePanel(session, report)),
      gpu_plot_(new MemoryPlot("gpu_plot")),
      host_plot_(new MemoryPlot("host_plot")),
      no_gpu_(muted_paragraph("no_gpu",
                              tr("No NVIDIA GPU was found, so the networks run in host memory."))) {
  no_gpu_->hide();
  gpu_plot_->hide();
  components_->header()->moveSection(components_->columnCount() - 1, 1);
  components_->setFixedHeight(fontMetrics().lineSpacing() * 9 + 12);

  install_layout(this, column_of({make_limits(),
                                  components_,
                                  make_buttons(),
                                  quantiser_,
                                  no_gpu_,
                                  {gpu_plot_, 1},
                                  {host_plot_, 1}}));

  connect(components_, &QTreeWidget::currentItemChanged, this, &MemoryPanel::update_buttons);
  connect(&session.engine, &EngineClient::status, this, &MemoryPanel::show_status);
  connect(&session.engine, &EngineClient::lost, this, [this] {
    rows_.clear();
    fill_table(*components_, {});
  });
  update_buttons();
}

QLayout* MemoryPanel::make_buttons() {
  load_ = button("load", tr("Load"), tr("Load it onto the device that computes with it"),
                 [this] { act("load", false); });
  unload_ = button("unload", tr("Unload"), tr("Move it from the GPU to host memory, or drop it"),
                   [this] { act("unload", false); });
  pin_ = button("pin_component", tr("Pin"),
                tr("A pinned component is never unloaded to make room, or when idle"),
                [this] { act(pin_->text() == tr("Pin") ? "pin" : "unpin", false); });
  quantise_ = menu_button("quantise", tr("Quantise"),
                          tr("Save a smaller copy of its weights, and use that"));
  for (const auto& [format, text] :
       {std::pair("q8_0", tr("Q8_0: about half the size, and nearly the same pictures")),
        {"q6_k", "Q6_K"},
        {"q5_k", "Q5_K"},
        {"q4_k", tr("Q4_K: about a third of the size")}}) {
    const auto start = [this, to = format] {
      quantiser_->quantise(rows_.at(components_->currentIndex().row()).name, to);
    };
    quantise_->menu()->addAction(text, this, start)->setObjectName(QString("quantise_") + format);
  }
  return row_of(
      {load_, unload_, pin_, quantise_, nullptr,
       button("load_all", tr("Load all"), tr("Load every component"),
              [this] { act("load", true); }),
       button("unload_all", tr("Unload all"), tr("Unload every component that is not pinned"),
              [this] { act("unload", true); })});
}

QLayout* MemoryPanel::make_limits() {
  limit_ = make_widget<QDoubleSpinBox>("memory_limit", text_of(find_setting("memory-limit").help));
  limit_->setRange(0, 4096);
  limit_->setSingleStep(0.5);
  limit_->setSuffix(" GB");
  limit_->setSpecialValueText(tr("None"));
  limit_->setKeyboardTracking(false);
  idle_ = spin_box("idle_unload", text_of(find_setting("idle-unload").help), 0, 86'400);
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
  return row_of({heading(tr("Memory")), nullptr, new QLabel(tr("Limit")), limit_,
                 new QLabel(tr("Unload when idle")), idle_});
}

void MemoryPanel::show_status(const reply::Status& status) {
  rows_ = status.components;
  QList<QStringList> cells;
  for (const auto& row : rows_) {
    cells.append({capitalised(text_of(row.title)), state_of(row), text_of(row.dtype),
                  row.state == "offline" ? "" : size_text(row.bytes), row.pinned ? tr("Yes") : "",
                  text_of(row.reason),
                  row.format ? tr("%1, %2").arg(text_of(*row.format),
                                                size_text(row.stored_bytes.value_or(0)))
                             : ""});
  }
  fill_table(*components_, cells);
  update_buttons();

  no_gpu_->setVisible(!status.gpu);
  gpu_plot_->setVisible(status.gpu.has_value());
  if (status.gpu) plot(*gpu_plot_, *status.gpu, status, "device");
  plot(*host_plot_, status.host, status, "host");
}

void MemoryPanel::update_buttons() {
  const int current = components_->currentIndex().row();
  const bool chosen = current >= 0 && current < std::ssize(rows_);
  load_->setEnabled(chosen && !rows_[current].resident);
  unload_->setEnabled(chosen && rows_[current].state != "offline");
  pin_->setEnabled(chosen);
  quantise_->setEnabled(chosen && QuantisePanel::can_quantise(rows_[current]));
  pin_->setText(chosen && rows_[current].pinned ? tr("Unpin") : tr("Pin"));
}

void MemoryPanel::act(const char* action, bool on_all) {
  const std::string component = on_all ? "" : rows_.at(components_->currentIndex().row()).name;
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
