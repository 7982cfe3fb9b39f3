#include "pages/embeddings/embeddings_page.h"

#include "base/errors.h"
#include "state/queue/queue_runner.h"
#include "state/session.h"
#include "widgets/fields/form.h"
#include "widgets/job_buttons.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"
#include "widgets/plot.h"

namespace overpaint {

EmbeddingsPage::EmbeddingsPage(Session& session)
    : session_(session),
      buttons_(new JobButtons(session.queue, "embedding")),
      report_(new JobReport("embed")),
      counts_(paragraph()),
      status_(caption("embed_status")),
      preview_(table("captions", {tr("Item"), tr("Tokens"), tr("Caption")})),
      problems_(read_only_text("embed_problems",
                               tr("Captions that are missing or cannot be read are listed here."))),
      plot_(make_widget<Plot>("throughput")),
      check_(button("check_captions", tr("Check"),
                    tr("Count the captions and what is left to do; nothing is written"),
                    [this] { check(); })) {
  counts_->setObjectName("embed_counts");
  counts_->setText(
      tr("Choose an input to see its captions, and the room that their embeddings need."));
  problems_->setPlaceholderText(problems_->toolTip());
  plot_->addGraph()->setPen({QColor(0x3574d4), 2});
  plot_->xAxis->setLabel(tr("Seconds"));
  plot_->yAxis->setLabel(tr("Captions a second"));
  QLayout* left = column_of({make_form(), nullptr, row_of({{check_, 1}, {buttons_, 3}})});
  QLayout* right =
      column_of({counts_, {preview_, 4}, {problems_, 2}, {plot_, 3}, status_, report_});
  install_layout(this, row_of({left, Gap{10}, {right, 1}}), kPageMargins);

  for (const QueuedJob& job : session.queue.jobs()) try {
      if (job.kind != jobs::kEmbed.name || !job.is_open()) continue;
      buttons_->follow(job.id);
      form_->set_values(settings_to_json(session.queue.request_of(job.id)));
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
    if (buttons_->follows(id)) report_->notices->say(text);
  });
  connect(session.runner, &QueueRunner::embedded, this,
          [this](qint64 id, const reply::Embedding& report) {
            if (buttons_->follows(id)) show_report(report);
          });
  update_state();
}

QWidget* EmbeddingsPage::make_form() {
  form_ = new Form("embed_");
  form_->setFixedWidth(fontMetrics().averageCharWidth() * 72);
  Editor* input =
      form_->add_path("input", tr("Input"), tr("Pictures, a list or a table"), PathEditor::Either);
  connect(input, &Editor::committed, this, &EmbeddingsPage::check);
  const auto load_sample = [this] {
    form_->set_values({{"input", (resource_folder() / "presets/samples").string()},
                       {"output", (session_.gallery.folder() / "sample-embeddings").string()}});
    check();
  };
  form_->rows->addRow("", row_of({button("embed_sample", tr("Try a sample"),
                                         tr("Two pictures with captions"), load_sample),
                                  nullptr}));
  form_->add("prompts", tr("It holds prompts"));
  form_->add("column", tr("Caption column"));
  form_->add("path-column", tr("Picture column"));
  form_->add("caption-suffix", tr("Caption suffix"), ".txt");
  form_->add("suffix-for", tr("Other suffixes"));
  form_->add("rewrite", tr("Rewrite paths"));
  form_->add("limit", tr("Limit"), tr("None"));
  form_->add("model", tr("Model"), tr("As on the Paint page"));
  form_->add("clip-skip", tr("Clip skip"), "1");
  form_->add("format", tr("Format"), tr("NumPy dict"));
  form_->add("tokens", tr("Tokens"), tr("75; for kohya also 150 or 225"));
  form_->add("store-dtype", tr("Stored as"), "fp32");
  form_->add_path("output", tr("Output"), tr("Beside each picture"), PathEditor::Folder);
  form_->add("batch", tr("Batch"));
  form_->add("verify", tr("Verify"));
  form_->add("overwrite", tr("Overwrite"));
  return form_;
}

EmbedRequest EmbeddingsPage::request() const {
  auto request = settings_from_json<EmbedRequest>(form_->values());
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
  report_->follow(session_.engine.submit(jobs::kEmbed, asked, this,
                                         std::bind_front(&EmbeddingsPage::show_report, this)));
} catch (const InputError& error) {
  report_->errors->say(error.what());
}

void EmbeddingsPage::start() try {
  const EmbedRequest asked = request();
  report_->errors->clear();
  report_->notices->clear();
  plot_->graph()->data()->clear();
  clock_.invalidate();
  buttons_->follow(session_.runner->add(
      jobs::kEmbed.name, QFileInfo(QDir::cleanPath(text_of(*asked.input))).fileName(), asked));
} catch (const InputError& error) {
  report_->errors->say(error.what());
}

void EmbeddingsPage::show_report(const reply::Embedding& report) {
  const auto& captions = report.captions;
  QStringList lines{tr("%L1 found, %L2 missing, %L3 empty, %L4 too long, %L5 duplicate.")
                        .arg(captions.found)
                        .arg(captions.missing)
                        .arg(captions.empty)
                        .arg(captions.too_long)
                        .arg(captions.duplicate)};
  if (report.work)
    lines.append(tr("Wrote %1.").arg(text_of(counted(report.work->written, "file"))));
  if (report.preview) {
    const QString free =
        report.bytes_free ? tr(", of %1 that is free").arg(size_text(*report.bytes_free)) : "";
    lines.append(tr("%L1 to do, which will take %2%3.")
                     .arg(captions.pending)
                     .arg(size_text(report.bytes_needed), free));
    QList<QStringList> rows;
    for (const auto& [key, text, tokens] : *report.preview)
      rows.append({text_of(key), QString::number(tokens), text_of(text).simplified().left(300)});
    fill_table(*preview_, rows);
  }
  if (report.files.foreign > 0)
    lines.append(
        tr("Another tool's files, which only Overwrite replaces: %L1.").arg(report.files.foreign));
  counts_->setText(lines.join('\n'));
  const int64_t unlisted = report.problem_count - std::ssize(report.problems);
  problems_->setPlainText(text_of(join(report.problems, "\n")) +
                          (unlisted > 0 ? tr("\nAnd %L1 more.").arg(unlisted) : ""));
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
  check_->setEnabled(!job || job->state != JobState::Waiting);
  status_->setText(job ? job->summary() : "");
}

}  // namespace overpaint
