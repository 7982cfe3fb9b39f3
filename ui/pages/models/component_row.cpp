#include "pages/models/component_row.h"

#include "pages/models/quantise_panel.h"
#include "widgets/parts.h"

namespace overpaint {

ComponentRow::ComponentRow(const std::string& name, const QColor& colour)
    : title_(heading("")),
      state_(caption("state_" + text_of(name))),
      facts_(caption("facts_" + text_of(name))),
      load_(button("load_" + text_of(name), tr("Load"),
                   tr("Load it onto the device that computes with it"),
                   [this] { Q_EMIT action_requested("load"); })),
      unload_(button("unload_" + text_of(name), tr("Unload"),
                     tr("Move it from the GPU to main memory, or drop it"),
                     [this] { Q_EMIT action_requested("unload"); })),
      pin_(button("pin_" + text_of(name), tr("Pin"),
                  tr("A pinned component is never unloaded to make room, or when idle"),
                  [this] { Q_EMIT action_requested(is_pinned_ ? "unpin" : "pin"); })),
      quantise_(menu_button("quantise_" + text_of(name), tr("Quantise"),
                            tr("Save a smaller copy of its weights, and use that"))) {
  for (const auto& [format, text] :
       {std::pair("q8_0", tr("Q8_0: about half the size, and nearly the same pictures")),
        {"q6_k", "Q6_K"},
        {"q5_k", "Q5_K"},
        {"q4_k", tr("Q4_K: about a third of the size")}}) {
    quantise_->menu()
        ->addAction(text, this, [this, to = format] { Q_EMIT quantising_requested(to); })
        ->setObjectName(quantise_->objectName() + '_' + format);
  }
  auto* swatch = new QWidget;
  swatch->setFixedWidth(6);
  swatch->setStyleSheet("border-radius: 2px; background: " + colour.name());
  state_->setForegroundRole(QPalette::WindowText);
  for (QPushButton* each : {load_, unload_, pin_})
    each->setFixedWidth(fontMetrics().horizontalAdvance(tr("Unload")) + 22);
  QLayout* texts = column_of({row_of({title_, Gap{8}, {state_, 1}}), facts_});
  texts->setSpacing(2);
  install_layout(this, row_of({swatch, {texts, 1}, quantise_, load_, unload_, pin_}));
}

void ComponentRow::show_component(const reply::Status::Component& component) {
  const bool is_loaded = component.state != "offline";
  is_pinned_ = component.pinned;
  title_->setText(capitalised(text_of(component.title)));
  state_->setText(!is_loaded                  ? tr("Not loaded")
                  : component.state == "host" ? tr("In main memory")
                                              : tr("On the GPU"));
  QStringList facts;
  if (is_loaded)
    facts.append(tr("%1 in %2").arg(size_text(component.bytes), text_of(component.dtype)));
  if (component.format)
    facts.append(
        tr("Stored as %1, %2")
            .arg(text_of(*component.format), size_text(component.stored_bytes.value_or(0))));
  if (!component.reason.empty()) facts.append(text_of(component.reason));
  facts_->setText(facts.join("  ·  "));
  facts_->setToolTip(plain_tooltip(facts_->text()));
  load_->setEnabled(!component.resident);
  unload_->setEnabled(is_loaded);
  pin_->setText(is_pinned_ ? tr("Unpin") : tr("Pin"));
  quantise_->setVisible(QuantisePanel::can_quantise(component));
  for (QPushButton* each : {load_, unload_, pin_, quantise_})
    each->setAccessibleName(tr("%1: %2").arg(title_->text(), each->text()));
}

void ComponentRow::show_menu(QPoint global_position) {
  auto* menu = new QMenu(this);
  menu->setObjectName("component_menu");
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (QPushButton* each : {load_, unload_, pin_})
    menu->addAction(each->text(), each, &QPushButton::click)->setEnabled(each->isEnabled());
  menu->popup(global_position);
}

}  // namespace overpaint
