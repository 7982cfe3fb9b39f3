// The files that the studio of release 0.1.0 left. Their README says how they were made.
#include <QSqlDatabase>
#include <QSqlQuery>

#include "state/document/autosave.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

fs::path released_file(const std::string& name) {
  return fs::path(QFINDTESTDATA("../released/8c7bf85/studio").toStdString()) / name;
}

/// Copies a database into the data folder, and points the paths in `columns` to the present home.
[[nodiscard]] bool install_database(const std::string& name, const QString& table,
                                    const QStringList& columns) {
  fs::copy(released_file(name), data_folder() / name);
  bool updated = true;
  {
    // This is not our Database class, so the studio is the first to see the old tables.
    QSqlDatabase database = QSqlDatabase::addDatabase("QSQLITE", "released");
    database.setDatabaseName(QString::fromStdString(data_folder() / name));
    updated = database.open();
    for (const QString& column : columns) {
      QSqlQuery query(database);
      query.prepare(QString("UPDATE %1 SET %2 = replace(%2, ?, ?)").arg(table, column));
      query.addBindValue("/tmp/overpaint-fixtures/home");
      query.addBindValue(QDir::homePath());
      updated = updated && query.exec();
    }
  }
  QSqlDatabase::removeDatabase("released");
  return updated;
}

/// Fills the present home as the released studio left its own.
[[nodiscard]] bool install_released_home() {
  const fs::path home = QDir::homePath().toStdString();
  make_folder(data_folder());
  make_folder(config_folder());
  for (const char* name : {"Pictures", "done", "prompts.txt"})
    fs::copy(released_file(name), home / name, fs::copy_options::recursive);
  fs::copy(released_file("studio.conf"), config_folder());
  fs::copy(released_file("last.overpaint"), data_folder());
  return install_database("gallery.sqlite", "details", {"file", "input", "mask", "settings"}) &&
         install_database("queue.sqlite", "specs", {"spec"});
}

/// Checks what the project, the autosave and the last work have in common.
void compare_released_work(const Studio& studio, const QString& prompt) {
  const auto picture = [](const std::string& name) {
    return QImage(QString::fromStdString(released_file("Pictures/Overpaint/" + name)))
        .convertToFormat(QImage::Format_RGB32);
  };
  QCOMPARE(studio.errors(), "");
  QCOMPARE(studio.picture("input").convertToFormat(QImage::Format_RGB32),
           picture("inputs/df9d4271ff7e81053958.png"));
  QCOMPARE(qAlpha(studio.mask().pixel(4, 4)), 255);
  QCOMPARE(qAlpha(studio.mask().pixel(60, 44)), 0);
  const Json settings = studio.find<Controls>()->values();
  QCOMPARE(QString::fromStdString(settings.value("prompt", "")), prompt);
  QCOMPARE(QString::fromStdString(settings.value("negative", "")), "fog");
  QCOMPARE(settings.value("steps", 0), 4);
  QCOMPARE(studio.results().size(), 2);
  QCOMPARE(studio.picture("result").convertToFormat(QImage::Format_RGB32),
           picture("2026-12-29/075749-8-f61dd9d9.png"));
  QCOMPARE(studio.result_settings().seed, 8);
}

class ReleasedFilesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void the_preferences() {
    QVERIFY(install_released_home());
    const Preferences preferences;
    QVERIFY(preferences.is_light());
    QVERIFY(preferences.declined_models());
    QVERIFY(!preferences.geometry().isEmpty());
    VERIFY_CONTAINS(preferences.known_cpu_reason(), "If there is an NVIDIA card, install");
    QCOMPARE(preferences.upscaling_model(), "my/upscaler");
    QCOMPARE(preferences.number(kEnlargement), 2);
    QCOMPARE(preferences.engine_settings().threads, 1);
    QVERIFY(preferences.model_settings("starter").family == "sd1");
  }

  void the_gallery() {
    QVERIFY(install_released_home());
    const Preferences preferences;
    const Gallery gallery(preferences);
    QCOMPARE(gallery.problem(), "");
    QCOMPARE(gallery.search("", false).ids, QList<qint64>({3, 2, 1}));
    QCOMPARE(gallery.search("", true).ids, QList<qint64>({1}));
    QCOMPARE(gallery.search("snowy seed:8 date:2026-12-29", false).ids, QList<qint64>({3, 2}));
    for (const qint64 id : {1, 2, 3}) {
      QVERIFY(!gallery.thumbnail(id).isNull());
      const GeneratedPicture result = read_gallery_entry(gallery.find(id).value());
      QVERIFY(result.request.prompt == (id == 1 ? R"(green hills, "lake")" : "snowy mountains"));
      QVERIFY(result.request.image.has_value());
      QCOMPARE(result.request.mask.has_value(), id != 1);
    }
  }

  void a_project_on_a_new_machine() {
    Studio studio;
    studio.window.open(QString::fromStdString(released_file("hills.overpaint")));
    QVERIFY(studio.settle());
    compare_released_work(studio, "snowy mountains");
    const Gallery& gallery = studio.window.session().gallery;
    QCOMPARE(gallery.search("", false).ids.size(), 2);
    QCOMPARE(gallery.search("seed:7", true).ids.size(), 1);
  }

  void the_last_work() {
    QVERIFY(install_released_home());
    const Studio studio;
    QVERIFY(studio.settle());
    compare_released_work(studio, "purple hills");
  }

  void the_autosave_after_a_crash() {
    QVERIFY(install_released_home());
    fs::copy(released_file("autosave.overpaint"), data_folder());
    const Studio studio;
    QVERIFY(studio.settle());
    QCOMPARE(Autosave::recovered().size(), 1);
    QVERIFY(studio.act("recover"));
    // This release did not record whether the last work was saved, so the studio asks.
    QVERIFY(studio.answer(QMessageBox::Discard));
    compare_released_work(studio, "desert, at night");
  }

  void the_queues_paused_jobs_run_to_their_end() {
    QVERIFY(install_released_home());
    const Studio studio;
    QVERIFY(studio.settle());
    QCOMPARE(studio.column("queue", Queue::Title), "batch|batch|prompts.txt");
    QCOMPARE(studio.column("queue", Queue::State), "Done|Paused|Paused");
    studio.press("resume_all");
    QTRY_COMPARE_WITH_TIMEOUT(studio.column("queue", Queue::State), "Done|Done|Done", kPatience);
    QVERIFY(studio.settle());
    QCOMPARE(QDir(QDir::homePath() + "/sweep").entryList({"?.png"}),
             QStringList({"1.png", "2.png"}));
    QCOMPARE(QDir(QDir::homePath() + "/embeddings").entryList({"*.npy"}).size(), 2);
  }
};

const Registered<ReleasedFilesTest> released_files_suite;

}  // namespace
}  // namespace overpaint

#include "released_files_test.moc"
