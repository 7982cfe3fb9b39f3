// Fails the Nth write, sync or rename of each of the studio's stores, for every N.
#include <QSettings>

#include "media/picture.h"
#include "settings/settings.h"
#include "state/document/autosave.h"
#include "state/queue/queue_runner.h"
#include "ui/studio.h"
#include "window/single_studio.h"

namespace overpaint {
namespace {

constexpr const char* kNoSpace = "No space left on device";

/// The faults come from a library that must be loaded when a process starts. Outside such a
/// process, this runs the current test in one and returns true.
bool ran_with_faults() {
  if (qEnvironmentVariableIsSet("FAULT_LOG")) return false;
  const QString failure = failure_in_child("FullDiskTest",
                                           {"LD_PRELOAD=" + program("../tests/libwrite-faults.so"),
                                            "FAULT_LOG=" + QDir::home().filePath("calls")},
                                           {QTest::currentTestFunction()});
  if (!failure.isEmpty()) QTest::qFail(qPrintable(failure), __FILE__, __LINE__);
  return true;
}

/// While it lives, the Nth call on a file below `folder` fails and, if it `persists`, all later
/// ones.
class Fault {
 public:
  explicit Fault(const fs::path& folder, int number = 1, bool persists = true)
      : at_(calls() + number) {
    qputenv("FAULT_AT", QByteArray::number(at_));
    if (persists) qputenv("FAULT_PERSISTS", "1");
    qputenv("FAULT_FOLDER", fs::weakly_canonical(folder).c_str());
  }
  ~Fault() {
    for (const char* name : {"FAULT_FOLDER", "FAULT_AT", "FAULT_PERSISTS"}) qunsetenv(name);
  }

  bool has_struck() const { return calls() >= at_; }

 private:
  static qsizetype calls() {
    QFile log(qEnvironmentVariable("FAULT_LOG"));
    return log.open(QIODevice::ReadOnly) ? log.readAll().count('\n') : 0;
  }

  qsizetype at_;
};

fs::path home_folder() { return QDir::homePath().toStdString(); }

struct Store {
  std::function<void()> prepare;
  /// Gives the errors that the user would see.
  std::function<QString()> change;
  /// Opens the store anew, and describes all that it holds.
  std::function<QString()> state;
  bool survives_lasting_faults = true;
};

/// Describes the first fault after which the store is neither old with an error, nor new.
QString first_damage(const Store& store) {
  const auto start_over = [&] {
    forget_everything();
    store.prepare();
  };
  start_over();
  const QString before = store.state();
  const QString unexpected = store.change();
  const QString after = store.state();
  if (before == after || !unexpected.isEmpty()) return "It fails without a fault. " + unexpected;
  for (const bool persists : {false, store.survives_lasting_faults}) {
    for (int number = 1;; ++number) {
      start_over();
      std::optional<Fault> fault(std::in_place, home_folder(), number, persists);
      const QString errors = store.change();
      if (!fault->has_struck() && number == 1) return "Nothing was written.";
      if (!fault->has_struck()) break;
      fault.reset();
      const QString state = store.state();
      if (state != after && (state != before || !errors.contains(kNoSpace)))
        return QString("Call %1%2 left %3 with the errors: %4")
            .arg(number)
            .arg(persists ? " and later" : "", state, errors);
    }
  }
  return "";
}

#define VERIFY_SURVIVES(store)                      \
  do {                                              \
    const QString damage = first_damage(store);     \
    QVERIFY2(damage.isEmpty(), qPrintable(damage)); \
  } while (false)

QString errors_of(const std::function<void()>& action) {
  return refusal(action).remove("(nothing was thrown)");
}

Project project_with(const char* prompt) { return {Artwork::blank({8, 8}), {{"prompt", prompt}}}; }

QString prompt_in(const fs::path& file) {
  return text_of(read_project(file, {}, Purpose::Autosave).settings.value("prompt", ""));
}

GeneratedPicture small_result(uint64_t seed) {
  const auto png = [](QColor colour) { return make_blob(encode_png(flat({8, 8}, colour))); };
  GeneratedPicture result{png(QColor(static_cast<int>(seed), 0, 0)), {}, Texts{"size"}};
  result.request.seed = seed;
  result.request.image = {"input", png(QColor(0, static_cast<int>(seed), 0))};
  return result;
}

/// Opens the gallery, lets `action` use it, and gives what it complained of.
QString with_gallery(const std::function<void(Gallery&)>& action) {
  Preferences preferences;
  Gallery gallery(preferences);
  QString errors = gallery.problem();
  QObject::connect(&gallery, &Gallery::failed, [&](const QString& cause) { errors += cause; });
  action(gallery);
  return errors;
}

void save_and_wait(Gallery& gallery, uint64_t seed) {
  QEventLoop loop;
  gallery.save_result(small_result(seed), [&](qint64) { loop.quit(); });
  loop.exec();
}

QString gallery_state() {
  QString state;
  const QString errors = with_gallery([&](Gallery& gallery) {
    for (const qint64 id : gallery.search("", false).ids) {
      const GalleryEntry entry = gallery.find(id).value();
      const GeneratedPicture result = read_gallery_entry(entry);
      const GeneratedPicture made = small_result(result.request.seed.value());
      const bool is_whole = *result.png == *made.png && result.automatic == made.automatic &&
                            *result.request.image.value().bytes == *made.request.image->bytes;
      state += QString("[%1 %2 %3]").arg(id).arg(entry.starred).arg(is_whole);
    }
  });
  return state + errors;
}

QString with_queue(const std::function<void(Queue&)>& action) {
  Queue queue;
  QString errors = queue.problem();
  QObject::connect(&queue, &Queue::failed, [&](const QString& cause) { errors += cause; });
  action(queue);
  return errors;
}

QString queue_state() {
  const Queue queue;
  QString state = queue.problem();
  for (const QueuedJob& job : queue.jobs())
    state += QString("[%1 %2 %3 %4]")
                 .arg(job.title, job.summary(), QString::fromStdString(queue.spec_of(job.id)))
                 .arg(queue.failures_of(job.id).size());
  return state;
}

class FullDiskTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void a_project_is_old_or_new() {
    if (ran_with_faults()) return;
    const auto save = [](const char* prompt) {
      write_project(home_folder() / "a.overpaint", project_with(prompt), Purpose::Project);
    };
    const Store store{[&] { save("old"); }, [&] { return errors_of([&] { save("new"); }); },
                      [] {
                        return prompt_in(home_folder() / "a.overpaint") +
                               QDir::home().entryList(QDir::Files | QDir::Hidden).join(' ');
                      }};
    VERIFY_SURVIVES(store);
  }

  void the_last_work_is_old_or_new() {
    if (ran_with_faults()) return;
    const auto work_and_close = [](const char* prompt) {
      Autosave autosave([=] { return project_with(prompt); });
      autosave.schedule();
      autosave.close();
    };
    const auto prepare = [&] {
      work_and_close("old");
      write_project(data_folder() / "autosave.overpaint", project_with("crashed"),
                    Purpose::Autosave);
    };
    const auto state = [] {
      const Autosave next_start([] { return Project(); });
      const bool has_crashed_work =
          std::ranges::count(Autosave::recovered(), "crashed", prompt_in) == 1;
      return prompt_in(Autosave::last_work()) +
             (has_crashed_work ? "" : ", without the crashed work");
    };
    const Store store{prepare, [&] { return errors_of([&] { work_and_close("new"); }); }, state};
    VERIFY_SURVIVES(store);
  }

  void the_gallery_is_old_or_new() {
    if (ran_with_faults()) return;
    const auto prepare = [] { with_gallery([](Gallery& gallery) { save_and_wait(gallery, 1); }); };
    const auto changed_by = [&](const std::function<void(Gallery&)>& change) {
      return Store{prepare, [=] { return with_gallery(change); }, gallery_state};
    };
    VERIFY_SURVIVES(changed_by([](Gallery& gallery) { save_and_wait(gallery, 2); }));
    VERIFY_SURVIVES(changed_by([](Gallery& gallery) { gallery.set_starred(1, true); }));
    // If even the rename back fails, the file waits in the trash, and the error says so.
    Store trashing = changed_by([](Gallery& gallery) { gallery.move_to_trash(1); });
    trashing.survives_lasting_faults = false;
    VERIFY_SURVIVES(trashing);
  }

  void the_queue_is_old_or_new() {
    if (ran_with_faults()) return;
    const auto prepare = [] {
      Queue queue;
      for (const char* title : {"first", "second"}) queue.add("generate", title, title, 3);
      queue.add_failure(1, 0, "it broke");
      queue.cancel(1);
    };
    for (const auto& change : QList<std::function<void(Queue&)>>{
             [](Queue& queue) { queue.add("embed", "third", "{}", 0); },
             [](Queue& queue) { queue.cancel(2); }, [](Queue& queue) { queue.retry(1); },
             [](Queue& queue) { queue.move(2, 0); }, &Queue::remove_ended}) {
      const Store store{prepare, [&] { return with_queue(change); }, queue_state};
      VERIFY_SURVIVES(store);
    }
  }

  void the_preferences_are_old_or_new() {
    if (ran_with_faults()) return;
    const auto choose = [](const char* name) {
      Preferences preferences;
      preferences.set_model(name);
      preferences.set_gallery_folder(name);
      return errors_of([&] { preferences.file.save(); });
    };
    // Within one process, QSettings reads a file again only if its size or its time has changed.
    const Store store{[&] { choose("older"); }, [&] { return choose("new"); },
                      [] { return Preferences().model() + Preferences().gallery_folder(); }};
    VERIFY_SURVIVES(store);
  }

  void the_preferences_are_what_qsettings_reads_and_writes() {
    QByteArray bytes;
    for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
    const QVariantMap values{{"geometry", bytes},
                             {"engine", " ssh \"gpu box\", a\\b; #c=d\t\r\né 山 "},
                             {"model", "@Invalid()"},
                             {"empty", ""},
                             {"models/%2Fa%20b~", R"({"vae":"v"})"},
                             {"numbers/pace/denoise/a.b", "1.5e-07"}};
    const QString path = QDir::home().filePath("a.conf");
    {
      QSettings written(path, QSettings::IniFormat);
      for (const auto& [key, value] : values.asKeyValueRange()) written.setValue(key, value);
    }
    IniFile(path.toStdString()).set_value("added", true);
    QVERIFY(QFile::copy(path, path + "2"));
    const QSettings read(path + "2", QSettings::IniFormat);
    for (const auto& [key, value] : values.asKeyValueRange()) QCOMPARE(read.value(key), value);
    QVERIFY(read.value("added").toBool());
  }

  void the_window_names_the_cause_and_keeps_the_work() {
    if (ran_with_faults()) return;
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QVERIFY(studio.act("generate"));
    const QString exported = QDir::home().filePath("result.png");
    QVERIFY(studio.act_on_file("export", exported));
    const QImage first = studio.picture("result");
    QVERIFY(studio.act_on_file("save", QDir::home().filePath("lake")));
    const auto names_cause = [&](const char* banner, const QString& file) {
      return studio.find<Banner>(banner)->text().contains(
          QRegularExpression(file + ".*" + kNoSpace));
    };
    {
      const Fault full(home_folder());
      QVERIFY(studio.act("generate"));
      QVERIFY(names_cause("errors", "Overpaint/"));
      QVERIFY(studio.act("export"));
      studio.find<QFileDialog>()->setOption(QFileDialog::DontConfirmOverwrite);
      studio.answer_dialog(exported);
      QTRY_VERIFY(names_cause("errors", "result.png"));
      QCOMPARE(QImage(exported), first);

      studio.type("prompt", "snow");
      QVERIFY(studio.act("new_text"));
      QVERIFY(studio.answer(QMessageBox::Save));
      QVERIFY(names_cause("errors", "lake.overpaint"));
      QCOMPARE(studio.window.windowTitle(), "lake* – Overpaint");

      studio.show_page("batch");
      QVERIFY(studio.act("queue_batch"));
      QVERIFY(names_cause("window_errors", "queue.sqlite"));
      studio.preferences.set_light(false);
      QTRY_VERIFY(names_cause("window_errors", "studio.conf"));
      QVERIFY(!studio.window.close());
      QVERIFY(names_cause("errors", "autosave-parts/"));
    }
    QVERIFY(studio.window.close());
    QCOMPARE(prompt_in(Autosave::last_work()), "snow");
  }

  void a_batch_pauses_until_there_is_room() {
    if (ran_with_faults()) return;
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    studio.type("count", "2");
    studio.show_page("batch");
    studio.type("batch_output", QDir::home().filePath("out"));
    {
      const Fault full(home_folder() / "out");
      QVERIFY(studio.act("queue_batch"));
      QTRY_COMPARE_WITH_TIMEOUT(studio.column("queue", Queue::State), "Paused", kPatience);
      VERIFY_CONTAINS(studio.find<Banner>("window_errors")->text(), kNoSpace);
    }
    studio.window.session().queue.resume(1);
    QTRY_COMPARE_WITH_TIMEOUT(studio.column("queue", Queue::State), "Done", kPatience);
    QCOMPARE(studio.window.session().gallery.search("", false).ids.size(), 2);
  }

  void the_studio_starts_although_its_lock_cannot_be_written() {
    if (ran_with_faults()) return;
    const Fault full(data_folder());
    const SingleStudio first;
    QVERIFY(first.is_first() && full.has_struck());
    QVERIFY(!SingleStudio().is_first());
  }
};

const Registered<FullDiskTest> full_disk_suite;

}  // namespace
}  // namespace overpaint

#include "full_disk_test.moc"
