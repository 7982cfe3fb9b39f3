#include <QMenu>
#include <QProcess>
#include <QSlider>
#include <QTableView>
#include <csignal>

#include "base/strings.h"
#include "pages/batch/axis_row.h"
#include "state/queue/queue_runner.h"
#include "ui/studio.h"
#include "widgets/plot.h"

namespace overpaint {
namespace {

const QueuedJob& job_at(Studio& studio, int row) {
  return studio.window.session().queue.jobs().at(row);
}

/// Pictures of `steps` steps, with seeds from 1.
void queue_seeds(Studio& studio, const QString& folder, int count, int steps = 2) {
  const Batch batch({"seeds",
                     "",
                     "generate",
                     {{"model", "starter"},
                      {"size", "64x64"},
                      {"steps", steps},
                      {"output", folder.toStdString()}},
                     {{"seed", range_values(1, count, 1)}}});
  studio.window.session().runner->add(batch, json_text(batch.freeze()));
}

qsizetype count_files(const QString& folder, const QString& pattern) {
  return QDir(folder).entryList({pattern}).size();
}

class QueueTest : public QObject {
  Q_OBJECT

  std::optional<QTemporaryDir> folder_;

 private Q_SLOTS:
  /// As the victim of `after_a_crash_it_comes_back_paused`, this dies in the middle of a batch.
  void initTestCase() {
    if (!qEnvironmentVariableIsSet("OVERPAINT_TEST_HOME")) return;
    Studio studio;
    queue_seeds(studio, qEnvironmentVariable("OVERPAINT_TEST_OUTPUT"), 30);
    // Just after a file is in place, which may be before it is marked as done.
    if (QTest::qWaitFor(
            [] { return count_files(qEnvironmentVariable("OVERPAINT_TEST_OUTPUT"), "*.png") > 4; },
            kPatience))
      raise(SIGKILL);
  }

  void init() {
    forget_everything();
    folder_.emplace();
  }

  void a_sweep_is_built_without_yaml_and_its_grid_fills_in() {
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    studio.type("seed", "3");
    studio.show_page("batch");
    studio.choose("axis_1", "strength");
    studio.type("values_1", "0,5");
    VERIFY_CONTAINS(studio.text("values_1_problem"), "decimal point");
    QTRY_VERIFY(!studio.can_press("queue_batch"));
    studio.type("values_1", "0.5, 1");
    studio.choose("axis_2", "guidance");
    studio.type("values_2", "1 to 5 step 2");
    QTRY_COMPARE(studio.text("batch_count"), "6 pictures");
    QVERIFY(studio.act_on_file("batch_output_folder", folder_->path()));
    QVERIFY(studio.act("queue_batch"));
    QVERIFY(studio.finish_queue());
    const QAbstractItemModel& grid = *studio.find<QTableView>("batch_grid")->model();
    QCOMPARE(grid.headerData(2, Qt::Horizontal), "guidance 5");
    QTRY_VERIFY(grid.index(1, 2).data(Qt::DecorationRole).isValid());
    VERIFY_CONTAINS(studio.text("batch_progress"), "Done: 6 of 6");
    QCOMPARE(count_files(folder_->path(), "*-grid.png") + count_files(folder_->path(), "*.csv"), 2);
    QCOMPARE(studio.window.session().gallery.search("", false).ids.size(), 6);

    studio.type("strength", "0.5");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result"), QImage(folder_->filePath("2.png")));

    studio.show_page("batch");
    auto* view = studio.find<QTableView>("batch_grid");
    QTRY_VERIFY(qAbs(3 * view->columnWidth(0) - view->viewport()->width()) < 3);
    const int fitted = view->columnWidth(0);
    studio.find<QSlider>("batch_zoom")->setValue(20);
    QVERIFY(qAbs(view->columnWidth(0) - 2 * fitted) < 3);
    view->setCurrentIndex(grid.index(1, 0));
    for (const char* button : {"batch_view", "viewer_next", "viewer_send_1"})
      QVERIFY(studio.act(button));
    QCOMPARE(studio.picture("input"), QImage(folder_->filePath("5.png")));
    QVERIFY(studio.find<Canvas>()->isVisible());
  }

  void settings_are_saved_as_a_preset_and_picked_again() {
    Studio studio;
    QVERIFY(studio.hurry());
    studio.type("prompt", "no");
    studio.type("lora", "a: b");
    studio.pick("presets", "Save as a preset…");
    studio.answer_dialog("mine");
    const QString saved = studio.settings();
    studio.pick("presets", "Restyle");
    VERIFY_CONTAINS(studio.settings(), R"("prompt":"no","sampler":"dpmpp_2m","steps":30)");
    studio.pick("presets", "Mine");
    QCOMPARE(studio.settings(), saved);

    studio.show_page("batch");
    studio.pick("batch_source", "Strength by guidance");
    QTRY_COMPARE(studio.text("batch_count"), "9 pictures");
    studio.type("values_1", "0.1");
    QVERIFY(studio.act("queue_batch"));
    QVERIFY(studio.finish_queue());
    QCOMPARE(studio.column("queue", Queue::Done), "3 of 3");
  }

  void a_preset_leaves_alone_what_it_does_not_name() {
    Studio studio;
    QVERIFY(studio.hurry());
    studio.type("prompt", "no");
    studio.type("guidance", "6");
    studio.type("strength", "0.3");
    studio.choose("schedule", "Karras");
    studio.pick("presets", "Restyle");
    QCOMPARE(
        studio.settings(),
        R"({"guidance":6.0,"model":"starter","prompt":"no","sampler":"dpmpp_2m","schedule":"karras","steps":30,"strength":0.55})");
    studio.pick("presets", "Fast draft");
    QCOMPARE(
        studio.settings(),
        R"({"guidance":6.0,"model":"starter","prompt":"no","sampler":"unipc","schedule":"trailing","steps":8,"strength":0.3})");

    studio.show_page("batch");
    studio.choose("axis_1", "steps");
    studio.type("values_1", "2, 3");
    studio.pick("batch_source", "Strength by guidance");
    QTRY_COMPARE(studio.text("batch_count"), "18 pictures");
    studio.pick("batch_source", "Fast draft");
    QTRY_COMPARE(studio.text("batch_count"), "1 picture");
  }

  void a_sweep_takes_every_choice_as_paint_shows_it() {
    const Studio studio;
    const auto* row = qobject_cast<AxisRow*>(studio.find<QWidget>("axis_1")->parent());
    for (const Setting& setting : all_settings()) {
      const QString name = QString::fromUtf8(setting.name);
      const auto* box = studio.find<Controls>()->findChild<QComboBox*>(name);
      if (!box || setting.choices.empty() || !can_be_swept(setting)) continue;
      QStringList titles;
      Texts choices;
      for (int item = 1; item < box->count(); ++item) {
        titles.append(box->itemText(item));
        choices.push_back(box->itemData(item).toString().toStdString());
      }
      studio.choose("axis_1", name);
      studio.type("values_1", titles.join(", "));
      QCOMPARE(row->axis()->values, choices);
    }
    studio.choose("axis_1", "sampler");
    studio.type("values_1", "euler ddim; Euler a | dpm++ 2m sde,");
    QCOMPARE(row->axis()->values, (Texts{"euler", "ddim", "euler_a", "dpmpp_2m_sde"}));
    studio.type("values_1", "Euler, PLMS");
    VERIFY_CONTAINS(refusal([&] { row->axis(); }), "PLMS");
  }

  void the_trash_leaves_an_input_that_a_batch_needs() {
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QVERIFY(studio.act("generate"));
    studio.window.session().runner->hold(true);
    QVERIFY(studio.act("queue_batch"));
    QVERIFY(studio.act("trash"));
    studio.window.session().runner->hold(false);
    QVERIFY(studio.finish_queue());
    QCOMPARE(studio.column("queue", Queue::State), "Done");
  }

  void a_missing_caption_does_not_fail_the_others() {
    for (const QString name : {"a", "b", "c", "d"}) {
      QVERIFY(flat({8, 8}, Qt::red).save(folder_->filePath(name + ".png")));
      if (name != "d") write_file(folder_->filePath(name + ".txt").toStdString(), "hills");
    }
    Studio studio;
    QVERIFY(studio.settle());
    studio.show_page("embeddings");
    studio.type("embed_input", folder_->path());
    for (int run = 0; run < 2; ++run) {
      studio.press("start_embedding");
      QVERIFY(studio.finish_queue());
      VERIFY_CONTAINS(studio.text("embed_status"),
                      QRegularExpression("^Done: 3 of 4. Skipped 1 item. .*d.txt"));
      QCOMPARE(count_files(folder_->path(), "*.npy"), 3);
    }
    studio.type("embed_caption-suffix", ".caption");
    studio.press("start_embedding");
    QVERIFY(studio.finish_queue());
    VERIFY_CONTAINS(studio.text("embed_status"), "Failed: 0 of 4.");
  }

  void the_samples_load_with_one_click() {
    const Studio studio;
    QVERIFY(studio.settle());
    const QImage sketch = studio.picture("input");
    studio.type("prompt", "no");
    QVERIFY(studio.act("new_text"));
    QVERIFY(studio.act("open_sample"));
    QCOMPARE(studio.picture("input"), sketch);
    VERIFY_CONTAINS(studio.settings(), "autumn mountains");
    studio.show_page("batch");
    studio.press("batch_sample");
    QTRY_COMPARE(studio.text("batch_count"), "9 pictures");
  }

  void tuning_and_training_presets_join_the_queue() {
    Studio studio(own_engine());
    QVERIFY(studio.settle());
    for (const char* yaml : {"job: tune\nsize: 32x32\nseconds: 0\n",
                             "extends: train-upscaler\nsize: 32x32\ntrain-steps: 2\n"}) {
      write_file(folder_->filePath("job.yaml").toStdString(), yaml);
      studio.pick("presets", "Open…");
      studio.answer_dialog(folder_->filePath("job.yaml"));
      QVERIFY(studio.settle());
      QVERIFY(studio.act("queue_batch"));
      QVERIFY(studio.finish_queue());
    }
    QCOMPARE(studio.column("queue", Queue::Kind), "Tuning|Latent adapter");
    QCOMPARE(studio.column("queue", Queue::State), "Done|Done");
  }

  void a_recipe_preset_joins_the_queue_as_a_batch() {
    Studio studio;
    QVERIFY(studio.settle());
    QImage picture(32, 32, QImage::Format_RGB32);
    picture.fill(Qt::green);
    picture.setText("parameters",
                    "hills\nSteps: 4, CFG scale: 3, Seed: 7, Size: 32x32, Model: starter");
    QVERIFY(picture.save(folder_->filePath("base.png")));
    write_file(folder_->filePath("job.yaml").toStdString(),
               "job: enlarge\npicture: base.png\nscale: 2\noutput: large.png");
    studio.pick("presets", "Open…");
    studio.answer_dialog(folder_->filePath("job.yaml"));
    QTRY_COMPARE(studio.text("batch_count"), "1 picture");
    QVERIFY(studio.act("queue_batch"));
    QVERIFY(studio.finish_queue());
    QCOMPARE(QImage(folder_->filePath("large.png")).size(), QSize(64, 64));
  }

  void jobs_are_paused_reordered_cancelled_and_retried() {
    Studio studio;
    QVERIFY(studio.settle());
    studio.show_page("queue");
    queue_seeds(studio, folder_->filePath("slow"), 500, 30);
    write_file(folder_->filePath("2.png").toStdString(), "someone's work");
    queue_seeds(studio, folder_->path(), 3);
    studio.window.session().runner->add(
        "compile_graphs", "graphs",
        settings_from_json<CompileRequest>(
            {{"model", "starter"}, {"output", folder_->path().toStdString()}}));
    QTRY_VERIFY_WITH_TIMEOUT(studio.text("queue_summary").contains(" left"), kPatience);
    studio.press("pause_all");
    QVERIFY(studio.finish_queue());
    QCOMPARE(studio.column("queue", Queue::State), "Paused|Paused|Paused");

    studio.choose_row("queue", "seeds");
    studio.press("job_down");
    studio.press("cancel_job");
    studio.choose_row("queue", "graphs");
    studio.press("job_first");
    studio.press("resume_all");
    QVERIFY(studio.finish_queue());
    QCOMPARE(studio.column("queue", Queue::State), "Done|Failed|Cancelled");
    QCOMPARE(count_files(folder_->path(), "*.graph"), 1);
    studio.choose_row("queue", "seeds");
    VERIFY_CONTAINS(studio.find<QPlainTextEdit>("queue_failures")->toPlainText(), "Picture 2: ");

    QVERIFY(QFile::remove(folder_->filePath("2.png")));
    studio.press("retry_job");
    QVERIFY(studio.finish_queue());
    QCOMPARE(studio.column("queue", Queue::State), "Done|Done|Cancelled");
    QCOMPARE(Queue().jobs().front().title, "graphs");
    QTRY_VERIFY(studio.can_press("clear_queue"));
    studio.press("clear_queue");
    QVERIFY(Queue().jobs().isEmpty());
  }

  void a_batch_that_the_first_release_queued_goes_on() {
    const fs::path folder = folder_->path().toStdString();
    fs::copy(QFINDTESTDATA("../cli/batch_format_1").toStdString(), folder,
             fs::copy_options::recursive);
    QCOMPARE(QProcess::execute("touch", {"-d", "@1700000000", folder_->filePath("sketches/a.png"),
                                         folder_->filePath("sketches/b.png")}),
             0);
    fs::remove(folder / "out/3.png");
    const std::string stamp = file_stamp(folder / "out/4.png");
    const QString frozen = QString::fromStdString(read_file(folder / "frozen.batch", 10'000))
                               .replace("/tmp/batch_1", folder_->path());
    Queue().add("generate", "p", frozen.toStdString(), 4);
    Studio studio;
    QVERIFY(studio.settle());
    studio.press("resume_all");
    QVERIFY(studio.finish_queue());
    QCOMPARE(studio.column("queue", Queue::State), "Done");
    QCOMPARE(count_files(folder_->filePath("out"), "?.png"), 4);
    QCOMPARE(file_stamp(folder / "out/4.png"), stamp);
  }

  void a_batch_is_not_finished_with_other_weights() {
    const fs::path folder = folder_->path().toStdString();
    fs::copy(resource_folder() / "starter", folder / "mine", fs::copy_options::recursive);
    Studio studio;
    QVERIFY(studio.settle());
    const auto run = [&](int count, const char* overwrite) {
      const Batch batch({"own",
                         "",
                         "generate",
                         {{"model", folder / "mine"},
                          {"size", "16x16"},
                          {"steps", 1},
                          {"count", count},
                          {"overwrite", overwrite},
                          {"output", folder / "out"}}});
      studio.window.session().runner->add(batch, json_text(batch.freeze()));
      return studio.finish_queue();
    };
    QVERIFY(run(1, "false"));
    const std::string stamp = file_stamp(folder / "out/1.png");
    const fs::path unet = folder / "mine/unet/diffusion_pytorch_model.safetensors";
    std::string weights = read_file(unet, 100'000'000);
    weights[weights.size() - 4] ^= 1;
    write_file(unet, weights);
    QVERIFY(run(2, "false"));
    VERIFY_CONTAINS(job_at(studio, 1).message, "other weights");
    QCOMPARE(count_files(folder_->filePath("out"), "*.png"), 1);
    QVERIFY(run(2, "true"));
    QCOMPARE(studio.column("queue", Queue::State), "Done|Failed|Done");
    QVERIFY(file_stamp(folder / "out/1.png") != stamp);
  }

  void generate_goes_ahead_of_a_batch() {
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    queue_seeds(studio, folder_->path(), 2000, 30);
    QTRY_VERIFY_WITH_TIMEOUT(job_at(studio, 0).done > 0, kPatience);
    const int64_t before = job_at(studio, 0).done;
    int64_t at_result = -1;
    connect(studio.find<ResultView>("result"), &ResultView::shown, this,
            [&] { at_result = job_at(studio, 0).done; });
    studio.press("generate");
    QTRY_VERIFY_WITH_TIMEOUT(at_result >= 0, kPatience);
    QVERIFY(at_result <= before + 2);
    QTRY_VERIFY_WITH_TIMEOUT(job_at(studio, 0).done > at_result + 1, kPatience);
  }

  void after_a_crash_it_comes_back_paused() {
    QProcess victim;
    victim.start("env",
                 {"OVERPAINT_TEST_HOME=" + QDir::homePath(),
                  "OVERPAINT_TEST_OUTPUT=" + folder_->path(), program("test-ui"), "QueueTest"});
    QVERIFY(victim.waitForFinished(kPatience));
    QCOMPARE(victim.exitStatus(), QProcess::CrashExit);
    std::map<fs::path, std::string> stamps;
    for (const fs::path& file : fs::directory_iterator(folder_->path().toStdString()))
      stamps[file] = file_stamp(file);
    Studio studio;
    QVERIFY(studio.settle());
    QCOMPARE(studio.column("queue", Queue::State), "Paused");
    studio.press("resume_all");
    QVERIFY(studio.finish_queue());
    QCOMPARE(count_files(folder_->path(), "??.png"), 30);
    for (const auto& [file, stamp] : stamps) QCOMPARE(file_stamp(file), stamp);
  }

  void a_job_that_kills_the_engine_twice_is_failed() {
    Studio studio(own_engine());
    QVERIFY(studio.settle());
    connect(&studio.window.session().queue, &Queue::changed, this,
            [&, killed = qint64{0}]() mutable {
              const qint64 engine = studio.window.engine().process_id();
              if (engine != 0 && engine != killed && job_at(studio, 0).is_running &&
                  job_at(studio, 0).done == 0)
                kill(static_cast<pid_t>(killed = engine), SIGKILL);
            });
    queue_seeds(studio, folder_->path(), 2, 200);
    QTimer nudge;
    connect(&nudge, &QTimer::timeout, this,
            [&] { Q_EMIT studio.window.session().queue.changed(0); });
    nudge.start(20);
    QVERIFY(studio.finish_queue());
    QCOMPARE(job_at(studio, 0).state, JobState::Failed);
    VERIFY_CONTAINS(job_at(studio, 0).summary(),
                    "Failed: 1 of 2. 1 picture failed. The engine was killed");
    QVERIFY(QFile::exists(folder_->filePath("2.png")));
  }

  void captions_are_previewed_and_counted() {
    Studio studio;
    QVERIFY(studio.settle());
    studio.show_page("embeddings");
    QVERIFY(!studio.can_press("start_embedding"));
    QVERIFY(studio.act("embed_sample"));
    QCOMPARE(studio.column("captions", 1), "7|9");
    QCOMPARE(studio.text("embed_counts"), "2 found");
    studio.choose("embed_format", "Safetensors");
    studio.press("start_embedding");
    QVERIFY(studio.finish_queue());
    QVERIFY(fs::exists(studio.window.session().gallery.folder() / "sample-embeddings/index.json"));
    studio.type("embed_caption-suffix", ".caption");
    QVERIFY(studio.act("check_captions"));
    QCOMPARE(studio.text("embed_counts"), "0 found, 2 missing");
  }

  void a_captions_problem_is_on_its_row_with_its_picture() {
    std::string long_caption;
    for (int word = 0; word < 75; ++word) long_caption += "hill ";
    for (const auto& [name, caption] : {std::pair("a", std::string("fine")),
                                        {"b", long_caption + "<b>lost words"},
                                        {"c", "missing"},
                                        {"d", ""}}) {
      QVERIFY(flat({8, 8}, Qt::red).save(folder_->filePath(QString(name) + ".png")));
      if (caption != "missing")
        write_file(folder_->filePath(QString(name) + ".txt").toStdString(), caption);
    }
    const Studio studio;
    QVERIFY(studio.settle());
    studio.show_page("embeddings");
    studio.type("embed_input", folder_->path() + '\n');
    QVERIFY(studio.settle());
    QCOMPARE(studio.column("captions", 0), "b.png|c.png|d.png|a.png");
    const QAbstractItemModel& rows = *studio.find<QTreeView>("captions")->model();
    const auto problem = [&](int row) {
      return rows.index(row, 2).data(Qt::AccessibleDescriptionRole).toString();
    };
    VERIFY_CONTAINS(problem(0), QRegularExpression("^Too long.*out\\. +<b>lost words$"));
    VERIFY_CONTAINS(problem(1), "c.txt\" is missing");
    QCOMPARE(problem(2), "The caption is empty.");
    QCOMPARE(problem(3), "");
    QTRY_VERIFY(!rows.index(0, 0).data(Qt::DecorationRole).value<QIcon>().isNull());
    QVERIFY(!studio.find<QWidget>("embed_problems")->isVisible());
  }

  void each_kind_of_setting_has_its_own_editor() {
    const Studio studio;
    QVERIFY(studio.settle());
    studio.show_page("batch");
    const auto* row = qobject_cast<AxisRow*>(studio.find<QWidget>("axis_1")->parent());
    QCOMPARE(studio.find<QComboBox>("axis_1")->itemText(1), "Strength");
    studio.choose("axis_1", "Strength");
    QCOMPARE(row->axis()->values, (Texts{"0.3", "0.5", "0.7", "0.9"}));
    studio.type("to_1", "0.5\n");
    QCOMPARE(row->axis()->values, (Texts{"0.3", "0.5"}));
    studio.choose("axis_1", "Seed");
    studio.type("to_1", "500\n");
    QCOMPARE(row->axis()->values.size(), 500);
    studio.choose("axis_1", "Sampler");
    for (const char* sampler : {"DDIM", "Euler", "DPM++ 2M", "DDIM"})
      studio.pick("choices_1", sampler);
    QCOMPARE(row->axis()->values, (Texts{"euler", "dpmpp_2m"}));
    studio.choose("axis_1", "Prompt");
    studio.find<QPlainTextEdit>("texts_1")->setPlainText("hills, lake\n\n [a|b] snow\n");
    QCOMPARE(row->axis()->values, (Texts{"hills, lake", "[a|b] snow"}));
  }

  void an_embedding_job_pauses_gives_way_and_resumes() {
    const int count = runs_all_tests() ? 20'000 : 5000;
    std::string prompts;
    for (int number = 0; number < count; ++number) prompts += str("hills ", number, "\n");
    write_file(folder_->filePath("prompts.txt").toStdString(), prompts);
    Studio studio(own_engine());
    QVERIFY(studio.hurry_with_small_pictures());
    studio.show_page("embeddings");
    studio.type("embed_input", folder_->filePath("prompts.txt"));
    studio.find<QAbstractButton>("embed_prompts")->click();
    studio.type("embed_output", folder_->filePath("out"));
    studio.press("start_embedding");
    // The job takes about a second, so the engine runs in short turns, and cannot outrun the test.
    const auto engine = static_cast<pid_t>(studio.window.engine().process_id());
    const auto has_plotted_after_a_turn = [&] {
      kill(engine, SIGCONT);
      QThread::msleep(20);
      kill(engine, SIGSTOP);
      QTest::qWait(60);
      return studio.find<QCustomPlot>("throughput")->graph()->dataCount() > 0;
    };
    QVERIFY(engine > 0);
    const bool has_plotted = QTest::qWaitFor(has_plotted_after_a_turn, kPatience);
    studio.press("generate");
    QTest::qWait(60);
    kill(engine, SIGCONT);
    QVERIFY(has_plotted && studio.settle());
    QCOMPARE(studio.results().size(), 1);
    QCOMPARE(job_at(studio, 0).state, JobState::Waiting);
    studio.press("pause_embedding");
    QVERIFY(studio.finish_queue());
    QVERIFY(count_files(folder_->filePath("out"), "*.npy") < count);
    studio.press("pause_embedding");
    QVERIFY(studio.finish_queue());
    QCOMPARE(studio.text("embed_status"), QString("Done: %L1 of %L1.").arg(count));
    QCOMPARE(count_files(folder_->filePath("out"), "*.npy"), count);
    studio.press("start_embedding");
    studio.press("cancel_embedding");
    QCOMPARE(job_at(studio, 1).state, JobState::Cancelled);
  }
};

const Registered<QueueTest> queue_suite;

}  // namespace
}  // namespace overpaint

#include "queue_test.moc"
