#include "pages/graphs/graphs_page.h"

#include <QCheckBox>

#include "base/errors.h"
#include "pages/graphs/tuning_panel.h"
#include "pages/graphs/verify_panel.h"
#include "settings/controls.h"
#include "settings/settings.h"
#include "state/session.h"
#include "state/setting_texts.h"
#include "widgets/empty_state.h"
#include "widgets/fields/editor.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

constexpr int kWindow = 77;

QStringList cells_of(const reply::Graph& graph, const std::string& title) {
  QString shape = QString("%1 × %2").arg(graph.width).arg(graph.height);
  if (graph.tokens > 0)
    shape += QObject::tr(", batch %1, %2 tokens").arg(graph.batch).arg(graph.tokens);
  const QString time = graph.origin == "loaded" ? QObject::tr("Loaded in %L1 ms")
                                                : QObject::tr("Compiled in %L1 ms");
  return {capitalised(text_of(title)),
          text_of(graph.family),
          shape,
          text_of(graph.dtype),
          QString::number(graph.ops),
          size_text(graph.working_bytes),
          time.arg(graph.seconds * 1000, 0, 'f', 1)};
}

}  // namespace

GraphsPage::GraphsPage(Session& session)
    : session_(session),
      report_(new JobReport("graphs")),
      size_(plain_editor(find_setting("size"), {})),
      batch_(spin_box("graph_batch", help_of(find_setting("batch")), 1, 64)),
      tokens_label_(new QLabel(tr("Tokens"))),
      tokens_(spin_box("graph_tokens", tr("The prompts' length: 77 for each 75 tokens of text"),
                       kWindow, 64 * kWindow)),
      with_vae_(new QCheckBox(tr("Include the VAE"))),
      graphs_(table("graphs", {tr("Network"), tr("Family"), tr("Shape"), tr("Precision"), tr("Ops"),
                               tr("Working memory"), tr("Time")})) {
  auto* tuning = new TuningPanel(session, *report_, [this] { return shape(); });
  auto* verify = new VerifyPanel(session, *report_);
  QLabel* purpose = muted_paragraph("graphs_purpose",
                                    tr("Overpaint compiles each network for one size, the first "
                                       "time that it is needed. Compile ahead to take that wait "
                                       "out of the first picture, and save the graphs to run "
                                       "exactly the same ones on another machine."));
  show_while_empty(graphs_, tr("No graph is compiled yet. Press Compile, or generate a picture, "
                               "and they are listed here."));
  graphs_->setMinimumHeight(7 * fontMetrics().lineSpacing());
  QWidget* compiling =
      card(column_of({heading(tr("Compile")), purpose, make_controls(), {graphs_, 1}}));
  QLayout* column =
      column_of({{compiling, 1},
                 row_of({{card(column_of({verify})), 1}, {card(column_of({tuning})), 1}}),
                 report_});
  install_layout(this, column, kPageMargins);
  report_->float_banners(this, graphs_);

  connect(&session.engine, &EngineClient::status, this, &GraphsPage::show_graphs);
  connect(&session.engine, &EngineClient::lost, this, [this] { show_graphs({}); });
  connect(&session, &Session::described, this, [this] {
    size_->findChild<QLineEdit*>()->setPlaceholderText(
        QString("%1x%1").arg(session_.description()->native_side));
    tokens_label_->setVisible(session_.applies("prompt"));
    tokens_->setVisible(session_.applies("prompt"));
    with_vae_->setVisible(session_.applies("vae"));
  });
}

QLayout* GraphsPage::make_controls() {
  for (QWidget* part : size_->findChildren<QWidget*>())
    part->setObjectName("graph_" + part->objectName());
  size_->setFixedWidth(fontMetrics().averageCharWidth() * 22);
  tokens_->setSingleStep(kWindow);
  with_vae_->setObjectName("graph_vae");
  with_vae_->setToolTip(tr("Compile the VAE's encoder and decoder too"));
  with_vae_->setChecked(true);
  QSpinBox* cache = spin_box("graph_cache", help_of(find_setting("graph-cache")), 1, 1000);
  cache->setValue(session_.preferences.engine_settings().graph_cache.value_or(kUsualGraphCache));
  connect(cache, &QSpinBox::valueChanged, this, &GraphsPage::set_cache_size);

  const auto with_folder = [this](const QString& title,
                                  void (GraphsPage::*action)(const QString&)) {
    return [=, this] {
      choose_path(this, title, QFileDialog::Directory,
                  [=, this](const QString& folder) { (this->*action)(folder); });
    };
  };
  save_ = button("save_graphs", tr("Save…"), tr("Save every cached graph into a folder"),
                 with_folder(tr("Save the graphs"), &GraphsPage::save));
  save_->setEnabled(false);
  QPushButton* start =
      primary(button("compile", tr("Compile"), tr("Compile the current model for this shape"),
                     [this] { compile(); }));
  connect(size_, &Editor::changed, start,
          [this, start] { start->setEnabled(size_->problem().isEmpty()); });
  QPushButton* load =
      button("load_graphs", tr("Load…"), tr("Load a folder's graphs into the cache"),
             with_folder(tr("Load graphs"), &GraphsPage::load));
  return row_of({start, save_, load, Gap{20}, new QLabel(tr("Size")), size_,
                 new QLabel(tr("Batch size")), batch_, tokens_label_, tokens_, with_vae_, nullptr,
                 new QLabel(title_of(find_setting("graph-cache"))), cache});
}

CompileRequest GraphsPage::shape() const {
  auto request = convert_request<CompileRequest>(session_.settings());
  request.guidance = session_.picture_request().guidance;
  request.batch = batch_->value();
  static_cast<ControlSettings&>(request) = session_.controls();
  require_control_pictures(request);
  if (const Json size = size_->value(); !size.is_null())
    find_setting("size").assign(request, bare_text(size));
  if (session_.applies("prompt")) request.tokens = tokens_->value();
  if (session_.applies("vae")) request.with_vae = with_vae_->isChecked();
  return request;
}

void GraphsPage::compile() try {
  report_->follow(session_.engine.submit(jobs::kCompileGraphs, shape()));
} catch (const InputError& error) {
  report_->errors->say(error.what());
}

void GraphsPage::save(const QString& folder) {
  const auto confirm = [this](const reply::Graphs& saved) {
    report_->notices->confirm(
        count_text(std::ssize(saved.graphs), tr("Saved 1 graph."), tr("Saved %L1 graphs.")));
  };
  report_->follow(session_.engine.submit(jobs::kSaveGraphs, {folder.toStdString()}, this, confirm));
}

void GraphsPage::load(const QString& folder) {
  Request request = session_.settings();
  request.graphs = folder.toStdString();
  report_->follow(session_.engine.submit(jobs::kLoadGraphs, request));
}

void GraphsPage::set_cache_size(int graphs) {
  Request settings = session_.preferences.engine_settings();
  settings.graph_cache = graphs;
  report_->follow(session_.set_engine_settings(settings));
}

void GraphsPage::show_graphs(const reply::Status& status) {
  for (const auto& component : status.components) network_titles_[component.name] = component.title;
  QList<QStringList> rows;
  for (const reply::Graph& graph : status.graphs) {
    const auto [known, is_new] = network_titles_.try_emplace(graph.network, graph.network);
    rows.append(cells_of(graph, known->second));
  }
  fill_table(*graphs_, rows);
  save_->setEnabled(!rows.isEmpty());
}

}  // namespace overpaint
