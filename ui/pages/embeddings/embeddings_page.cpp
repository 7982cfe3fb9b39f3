#include "pages/embeddings/embeddings_page.h"

#include "base/errors.h"
#include "pages/embeddings/caption_table.h"
#include "state/queue/queue_runner.h"
#include "state/session.h"
#include "widgets/empty_state.h"
#include "widgets/fields/form.h"
#include "widgets/fold.h"
#include "widgets/job_buttons.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"
#include "widgets/plot.h"

namespace overpaint {

EmbeddingsPage::EmbeddingsPage(Session& session)
    : session_(session),
      buttons_(new JobButtons(session.queue, "embedding")),
      report_(new JobReport("embed")),
      counts_(muted_paragraph("embed_counts")),
      work_(muted_paragraph("embed_work")),
      status_(muted_paragraph("embed_status")),
      preview_(new CaptionTable),
      problems_(read_only_text("embed_problems", tr("Problems that belong to no row above"))),
      plot_(make_widget<Plot>("throughput")),
      check_(button("check_captions", tr("Check again"),
                    tr("Count the captions and what is left to do; nothing is written"),
                    [this] { check(); })) {
  problems_->setMaximumHeight(6 * fontMetrics().lineSpacing());
  plot_->set_hint(tr("The speed is plotted here while the captions are encoded."));
  plot_->setMaximumHeight(170);
  plot_->addGraph()->setPen({QColor(0x3574d4), 2});
  plot_->xAxis->setLabel(tr("Seconds"));
  plot_->yAxis->setLabel(tr("Captions a second"));
  show_while_empty(preview_,
                   tr("Choose your pictures in step 1. Their captions appear here, and any that is "
                      "missing or too long is marked."),
                   {button("embed_sample", tr("Try a sample"), tr("Two pictures with captions"),
                           [this] { load_sample(); })});
  QLayout* right = column_of({{preview_, 1}, problems_, plot_, report_});
  install_layout(this, row_of({make_steps(), Gap{10}, {right, 1}}), kPageMargins);
  report_->float_banners(this, preview_);
  problems_->hide();
  plot_->hide();

  for (const QueuedJob& job : session.queue.jobs()) try {
      if (job.kind != jobs::kEmbed.name || !job.is_open()) continue;
      buttons_->follow(job.id);
      set_values(settings_to_json(session.queue.request_of(job.id)));
    } catch (const InputError& error) {
      report_->errors->say(error.what());
    }
  connect(buttons_, &JobButtons::start_pressed, this, &EmbeddingsPage::start);
  connect(buttons_, &JobButtons::changed, this, &EmbeddingsPage::update_state);
  connect(session.runner, &QueueRunner::progressed, this,
          [this](qint64 id, const Progress& progress) {
            if (buttons_->follows(id)) plot(progress);
          });
  connect(session.runner, &QueueRunner::noticed, this, [this](qint64 id, const QString& text) {
    if (buttons_->follows(id)) add_remark(text);
  });
  connect(session.runner, &QueueRunner::embedded, this,
          [this](qint64 id, const reply::Embedding& report) {
            if (buttons_->follows(id)) show_report(report);
          });
  update_state();
}

QWidget* EmbeddingsPage::make_steps() {
  QLayout* steps = column_of({make_caption_step(), make_output_step(), make_run_step(), nullptr});
  steps->setSpacing(10);
  QScrollArea* scroller = scroll_area(install_layout(new QWidget, steps, {0, 0, 4, 0}));
  scroller->setFixedWidth(fontMetrics().averageCharWidth() * 74);
  return scroller;
}

Form* EmbeddingsPage::add_form() {
  connect(forms_.emplace_back(new Form("embed_")), &Form::changed, this,
          &EmbeddingsPage::update_state);
  return forms_.back();
}

QWidget* EmbeddingsPage::make_caption_step() {
  Form* form = add_form();
  form->rows->setRowWrapPolicy(QFormLayout::WrapAllRows);
  Editor* input = form->add_path("input", {}, PathEditor::Either,
                                 tr("A folder of pictures with captions, a list, or a table"));
  connect(input, &Editor::committed, this, &EmbeddingsPage::check);
  Form* more = add_form();
  more->add_group(FormGroup::CaptionSource, tr("Automatic"),
                  {{"caption-suffix", QString(".txt")}, {"limit", tr("All")}});
  return card(column_of(
      {heading(tr("1. Captions")), form, row_of({{counts_, 1}, check_}),
       new Fold("captions_fold", tr("Where the captions are"), more, session_.preferences)}));
}

QWidget* EmbeddingsPage::make_output_step() {
  Form* form = add_form();
  form->add("format", tr("NumPy dict"));
  form->add_path("output", tr("Beside each picture"), PathEditor::Folder);
  Form* more = add_form();
  more->add("model", tr("The one in use"));
  more->add("clip-skip", "1");
  more->add_group(
      FormGroup::CaptionOutput, {},
      {{"tokens", tr("75; for kohya also 150 or 225")}, {"store-dtype", QString("fp32")}});
  more->add("batch");
  return card(
      column_of({heading(tr("2. Output")), form,
                 new Fold("output_fold", tr("Model and precision"), more, session_.preferences)}));
}

QWidget* EmbeddingsPage::make_run_step() {
  return card(column_of({heading(tr("3. Run")), work_, buttons_, status_}));
}

void EmbeddingsPage::load_sample() {
  set_values({{"input", (resource_folder() / "presets/samples").string()},
              {"output", (session_.gallery.folder() / "sample-embeddings").string()}});
  check();
}

Json EmbeddingsPage::values() const {
  Json all = Json::object();
  for (const Form* form : forms_) all.update(form->values());
  return all;
}

void EmbeddingsPage::set_values(const Json& values) {
  for (Form* form : std::as_const(forms_)) form->set_values(values);
}

EmbedRequest EmbeddingsPage::request() const {
  auto request = settings_from_json<EmbedRequest>(values());
  if (!request.input)
    throw InputError("Choose an input first: a folder of pictures, a list, or a table.");
  fill_unset(request,
             session_.settings_for(request.model ? text_of(*request.model) : session_.model()));
  return request;
}

void EmbeddingsPage::check() try {
  if (!check_->isEnabled()) return;
  EmbedRequest asked = request();
  asked.check = true;
  work_->clear();
  Job* job = report_->follow_without_notices(session_.engine.submit(
      jobs::kEmbed, asked, this, std::bind_front(&EmbeddingsPage::show_report, this)));
  connect(job, &Job::notice, this, &EmbeddingsPage::add_remark);
} catch (const InputError& error) {
  report_->errors->say(error.what());
}

void EmbeddingsPage::start() try {
  const EmbedRequest asked = request();
  report_->errors->clear();
  work_->clear();
  plot_->graph()->data()->clear();
  plot_->show();
  clock_.invalidate();
  buttons_->follow(session_.runner->add(
      jobs::kEmbed.name, QFileInfo(QDir::cleanPath(text_of(*asked.input))).fileName(), asked));
} catch (const InputError& error) {
  report_->errors->say(error.what());
}

void EmbeddingsPage::add_remark(const QString& sentence) {
  constexpr int kLongestRemarks = 1000;
  if (work_->text().size() < kLongestRemarks && !work_->text().contains(sentence))
    work_->setText(QString(work_->text() + ' ' + sentence).trimmed());
}

void EmbeddingsPage::show_report(const reply::Embedding& report) {
  const auto& captions = report.captions;
  QStringList counts{tr("%L1 found").arg(captions.found)};
  for (const auto& [count, text] : {std::pair(captions.missing, tr("%L1 missing")),
                                    {captions.empty, tr("%L1 empty")},
                                    {captions.too_long, tr("%L1 too long")},
                                    {captions.duplicate, tr("%L1 duplicate")}}) {
    if (count > 0) counts.append(text.arg(count));
  }
  counts_->setText(counts.join(", "));
  if (report.work)
    add_remark(count_text(report.work->written, tr("Wrote 1 file."), tr("Wrote %L1 files.")));
  if (report.preview) preview_->show_captions(report);
  if (report.preview && report.bytes_free)
    add_remark(tr("The disk has %1 free.").arg(size_text(*report.bytes_free)));
  if (report.files.foreign > 0)
    add_remark(tr("Files from another tool, which only Overwrite replaces: %L1.")
                   .arg(report.files.foreign));
  plot_->setVisible(plot_->graph()->dataCount() > 1);

  Texts others = report.problems;
  std::erase_if(others, [this](const std::string& problem) {
    return preview_->has_problem(text_of(problem));
  });
  const int64_t unlisted = report.problem_count - std::ssize(report.problems);
  problems_->setPlainText(text_of(join(others, "\n")) +
                          (unlisted > 0 ? tr("\nAnd %L1 more.").arg(unlisted) : ""));
  problems_->setVisible(!others.empty());
}

void EmbeddingsPage::plot(const Progress& progress) {
  if (progress.stage != "embed") {
    last_.reset();
    return status_->setText(text_of(progress.text()));
  }
  if (!clock_.isValid()) clock_.start();
  const double now = static_cast<double>(clock_.elapsed()) / 1000;
  // The points get sparser with time, so a day's job has only a few thousand.
  if (last_ && now - last_->first < std::max(0.2, now / 500)) return;
  if (last_ && progress.done > last_->second)
    plot_->graph()->addData(
        now, static_cast<double>(progress.done - last_->second) / (now - last_->first));
  last_ = {now, progress.done};
  plot_->rescaleAxes();
  plot_->xAxis->setRangeLower(0);
  plot_->yAxis->setRange(0, plot_->yAxis->range().upper * 1.1);
  plot_->replot(QCustomPlot::rpQueuedReplot);
}

void EmbeddingsPage::update_state() {
  const QueuedJob* job = buttons_->job();
  const bool has_input = values().contains("input");
  const bool is_ready = has_input && std::ranges::all_of(forms_, [](const Form* form) {
                          return form->problem().isEmpty();
                        });
  check_->setEnabled(is_ready && (!job || job->state != JobState::Waiting));
  buttons_->set_can_start(is_ready);
  const QString advice = tr("Choose the captions first.");
  if (!has_input) work_->setText(advice);
  if (has_input && work_->text() == advice) work_->clear();
  status_->setVisible(job != nullptr);
  status_->setText(job ? job->summary() : "");
}

}  // namespace overpaint
