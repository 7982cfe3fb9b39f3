#include <QProcess>
#include <csignal>

#include "state/document/autosave.h"
#include "ui/studio.h"
#include "window/single_studio.h"

namespace overpaint {
namespace {

/// All that a project holds.
struct Work {
  QImage picture;
  QImage mask;
  QImage result;
  QString settings;
  qsizetype results = 0;

  explicit Work(const Studio& studio)
      : picture(studio.picture("input")),
        mask(studio.mask()),
        result(studio.find<ResultView>("result")->pixels().whole().convertToFormat(
            QImage::Format_RGB32)),
        settings(studio.settings()),
        results(studio.results().size()) {}

  bool operator==(const Work&) const = default;
};

[[nodiscard]] bool do_some_work(const Studio& studio) {
  if (!studio.hurry()) return false;
  studio.type("prompt", "snowy forest");
  studio.type("seed", "18446744073709551615");
  studio.press("colour_tool");
  studio.drag({{20, 20}, {200, 60}});
  if (!studio.act("generate")) return false;
  studio.press("mask_tool");
  studio.drag({{100, 150}, {150, 150}});
  return studio.act("generate");
}

class DocumentsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 public Q_SLOTS:
  /// Not a test: the studio that `a_killed_studio_offers_everything_back` kills.
  static void work_and_die() {
    const Studio studio;
    if (!do_some_work(studio) || !studio.start_long_job()) return;
    const auto is_saved = [] {
      const fs::path file = data_folder() / "autosave.overpaint";
      return fs::exists(file) &&
             read_project(file, {}, Purpose::Autosave).settings.value("steps", 0) == 1000;
    };
    if (QTest::qWaitFor(is_saved)) raise(SIGKILL);
  }

 private Q_SLOTS:
  void initTestCase() {
    if (qEnvironmentVariableIsSet("OVERPAINT_TEST_HOME")) work_and_die();
  }

  void init() { forget_everything(); }

  void a_project_opens_whole_on_another_machine() {
    const QString path = folder_.filePath("hiver à 2.0");
    std::optional<Work> work;
    {
      const Studio studio;
      QVERIFY(do_some_work(studio));
      QVERIFY(studio.act_on_file("save", path));
      QCOMPARE(studio.window.windowTitle(), "hiver à 2.0 – Overpaint");
      studio.type("negative", "fog");
      QVERIFY(studio.act("save"));
      work.emplace(studio);
    }
    forget_everything();
    Studio studio;
    studio.window.open(path + ".overpaint");
    QVERIFY(studio.settle());
    QVERIFY(Work(studio) == work);
    QCOMPARE(work->results, 2);
    QVERIFY(studio.act("previous"));
    QVERIFY(studio.result_settings().image && !studio.result_settings().mask);
    QVERIFY(studio.act("undo"));
    QCOMPARE(studio.results().size(), 0);
    QCOMPARE(studio.window.windowTitle(), "Overpaint");
  }

  void the_first_format_still_opens() {
    Studio studio;
    studio.window.open(QFINDTESTDATA("format_1.overpaint"));
    QVERIFY(studio.settle());
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.picture("input"), flat({16, 8}, Qt::red));
    QCOMPARE(qAlpha(studio.mask().pixel(3, 3)), 128);
    QCOMPARE(studio.picture("result"), flat({16, 8}, Qt::blue));
    VERIFY_CONTAINS(studio.settings(), R"("prompt":"a lake")");
    QCOMPARE(studio.result_settings().seed, 7);
  }

  void a_damaged_project_costs_nothing() {
    Studio studio;
    QVERIFY(studio.settle());
    const Work work(studio);
    const std::string sound =
        read_file(QFINDTESTDATA("format_1.overpaint").toStdString(), kMebibyte);
    std::string flipped = sound;
    flipped[sound.find("a lake")] = 'b';
    const QString path = folder_.filePath("bad.overpaint");
    for (const auto& [bytes, cause] : {std::pair(sound.substr(0, 200), "cut off"),
                                       {flipped, "is damaged"},
                                       {"", "not an Overpaint project"}}) {
      write_file(path.toStdString(), bytes);
      studio.window.open(path);
      QVERIFY(studio.settle());
      VERIFY_CONTAINS(studio.errors(), cause);
      QVERIFY(Work(studio) == work);
    }
  }

  void a_closed_studio_goes_on_where_it_was() {
    std::optional<Work> work;
    {
      Studio studio;
      QVERIFY(do_some_work(studio));
      studio.type("seed", "not a number");
      work.emplace(studio);
      QVERIFY(studio.window.close());
    }
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(Work(studio) == work);
    QVERIFY(!studio.find<Banner>("recovery")->isVisible());
  }

  void a_killed_studio_offers_everything_back() {
    std::optional<Work> work;
    {
      const Studio studio;
      QVERIFY(do_some_work(studio));
      studio.type("steps", "1000");
      work.emplace(studio);
    }
    forget_everything();
    QProcess victim;
    victim.start("env", {"OVERPAINT_TEST_HOME=" + QDir::homePath(), program("test-ui"),
                         "DocumentsTest", "the_first_format_still_opens"});
    QVERIFY(victim.waitForFinished(kPatience));
    QCOMPARE(victim.exitStatus(), QProcess::CrashExit);
    {
      Studio ignoring_the_offer;
      QVERIFY(ignoring_the_offer.hurry());
      ignoring_the_offer.window.close();
    }
    const Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.act("recover"));
    QVERIFY(Work(studio) == work);
    QTRY_VERIFY(Autosave::recovered().empty());
  }

  void a_killed_engine_is_replaced_and_the_work_kept() {
    const Studio studio(own_engine());
    QVERIFY(do_some_work(studio));
    QVERIFY(studio.start_long_job());
    const Work work(studio);
    const qint64 engine = studio.window.engine().process_id();
    kill(static_cast<pid_t>(engine), SIGKILL);
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.errors(), "The engine was killed");
    QVERIFY(studio.window.engine().process_id() != 0 &&
            studio.window.engine().process_id() != engine);
    QVERIFY(Work(studio) == work);
    QVERIFY(studio.hurry());
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.picture("result"), work.result);
  }

  void a_hanging_engine_is_given_up_data() {
    QTest::addColumn<QString>("script");
    QTest::addColumn<QString>("cause");
    QTest::newRow("silent") << "exec sleep 600" << "The engine stopped answering.";
    QTest::newRow("deaf") << R"(while printf '\024\0\0\0{"type":"heartbeat"}'; do sleep 0.05; done)"
                          << "The engine did not stop when it was asked to.";
  }

  void a_hanging_engine_is_given_up() {
    QFETCH(const QString, script);
    QFETCH(const QString, cause);
    EngineClient engine({"sh", "-c", script}, std::chrono::seconds(1));
    QString told;
    Job* job = engine.submit(jobs::kCatalogue, {});
    connect(job, &Job::failed, this, [&](const QString& text) { told = text; });
    if (cause.contains("asked")) job->cancel();
    QTRY_COMPARE(told, cause);
  }

  void a_malformed_reply_fails_only_its_job() {
    const QString replies = folder_.filePath("replies");
    write_file(replies.toStdString(), frame({"done", 1, {{"weights", 7}}}) +
                                          frame({"done", 2, {{"weights", "abc"}, {"new", 1}}}));
    EngineClient engine({"sh", "-c", R"(cat "$0"; cat >/dev/null)", replies});
    QStringList outcomes;
    for (int count = 0; count < 2; ++count) {
      Job* job = engine.submit(jobs::kWeights, {}, this, [&](const reply::Weights& hash) {
        outcomes.append(text_of(hash.weights));
      });
      connect(job, &Job::failed, this, [&](const QString& cause) { outcomes.append(cause); });
    }
    QTRY_COMPARE(outcomes.size(), 2);
    VERIFY_CONTAINS(outcomes[0], "\"weights\" is of the wrong type");
    QCOMPARE(outcomes[1], "abc");
  }

  void a_second_studio_hands_its_file_to_the_first() {
    const SingleStudio first;
    QVERIFY(first.is_first());
    QString handed;
    connect(&first, &SingleStudio::summoned, this, [&](const QString& path) { handed = path; });
    QProcess second;
    second.setWorkingDirectory(folder_.path());
    second.start(program("overpaint-studio"), {"a é.png"});
    QTRY_COMPARE(handed, folder_.filePath("a é.png"));
    QTRY_COMPARE(second.state(), QProcess::NotRunning);
    QCOMPARE(second.exitCode(), 0);
  }
};

const Registered<DocumentsTest> documents_suite;

}  // namespace
}  // namespace overpaint

#include "documents_test.moc"
