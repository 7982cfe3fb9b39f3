// Times the window's start, and the longest stall of its event loop during heavy work.
#include "ui/studio.h"

#include <QElapsedTimer>
#include <QProcess>
#include <QRandomGenerator>
#include <QScrollBar>
#include <QSlider>
#include <iostream>

#include "base/strings.h"
#include "pages/paint/paint_page.h"
#include "state/document/layer_edits.h"
#include "state/queue/queue_runner.h"
#include "widgets/theme.h"

namespace overpaint {
namespace {

/// Prints the longest wait of a timer that is due every millisecond.
void report_stall(const char* title, const std::function<void()>& work) {
  QElapsedTimer since_tick;
  qint64 longest = 0;
  QTimer ticks;
  ticks.setTimerType(Qt::PreciseTimer);
  QObject::connect(&ticks, &QTimer::timeout,
                   [&] { longest = std::max(longest, since_tick.restart()); });
  since_tick.start();
  ticks.start(1);
  work();
  std::cout << "longest stall, " << title << ": " << longest << " ms\n" << std::flush;
}

/// Unlike Qt Test's waits, this does not sleep between events.
void run_until(const std::function<bool()>& is_over) {
  do QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
  while (!is_over());
}

void run_for(int milliseconds) {
  run_until([deadline = QDeadlineTimer(milliseconds)] { return deadline.hasExpired(); });
}

void run_until_settled(const Studio& studio) {
  run_until([&] {
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    return studio.is_settled();
  });
}

/// Prints how long it takes from a move of the pointer until the window shows its paint.
void sweep_brush(const Studio& studio) {
  auto* canvas = studio.find<Canvas>();
  // At 100% only the middle of the picture is in view.
  const double reach = std::min(1.0, canvas->height() / canvas->scale() / 4000);
  const auto place = [&](int step) {
    return canvas
        ->to_view(QPointF(3000, 2000) +
                  reach * QPointF(40.0 * step - 2000, 1200 * std::sin(step / 8.0)))
        .toPoint();
  };
  QList<double> times;
  QTest::mousePress(canvas, Qt::LeftButton, {}, place(0), 8);
  for (int step = 1; step < 100; ++step) {
    const Stopwatch clock;
    QTest::mouseMove(canvas, place(step));
    QCoreApplication::sendPostedEvents(nullptr, QEvent::UpdateRequest);
    times.append(1000 * clock.seconds());
    run_for(8);
  }
  QTest::mouseRelease(canvas, Qt::LeftButton, {}, place(99));
  std::ranges::sort(times);
  std::cout << "  drawn after " << times[49] << " ms in the median, and " << times.back()
            << " ms at most\n";
  run_for(4000);
}

void time_strokes(const Studio& studio) {
  for (const auto& [tool, kind, size] : {std::tuple("colour", "Round", "100"),
                                         {"colour", "Round", "500"},
                                         {"mask", "Round", "100"},
                                         {"mask", "Round", "500"},
                                         {"colour", "Pencil", "10"},
                                         {"colour", "Watercolour", "100"}}) {
    studio.press(QString(tool) + "_tool");
    studio.choose("brush_kind", kind);
    studio.type("brush_size", size);
    report_stall(str("a ", tool, " stroke, ", kind, " at ", size, ", and its autosave").c_str(),
                 [&] { sweep_brush(studio); });
  }
}

/// Adds layers up to 20, in all of the blend modes. Each has a translucent patch of 3 megapixels.
void add_layers(const Studio& studio) {
  Artwork artwork = studio.artwork();
  trim_heap();
  const int64_t before = resident_bytes();
  for (int index = 0; artwork.layers.size() < 20; ++index) {
    const TiledImage patch(colour_ramps({2000, 1500}, index + 1, 40),
                           {1000 + 100 * index, 500 + 70 * index});
    artwork = with_layer_on_top(artwork, {.name = QString::number(index),
                                          .pixels = patch,
                                          .blend = static_cast<BlendMode>(index % 16)});
  }
  trim_heap();
  std::cout << "19 more layers take " << bytes_text(resident_bytes() - before) << " for "
            << bytes_text(int64_t{19} * 2000 * 1500 * 4) << " of paint; whole layers would take "
            << bytes_text(int64_t{19} * 6000 * 4000 * 4) << '\n';
  report_stall("showing and autosaving 20 layers", [&] {
    studio.find<PaintPage>()->document->edit("", {artwork});
    run_for(10'000);
  });
}

void time_the_start() {
  QList<qint64> times;
  for (int run = 0; run < 5; ++run) {
    QProcess studio;
    QElapsedTimer clock;
    clock.start();
    studio.start(program("bench-studio"), {"--open"});
    studio.waitForReadyRead();
    times.append(clock.elapsed());
    studio.waitForFinished();
  }
  std::ranges::sort(times);
  std::cout << "from the process's start to the drawn window: " << times[2] << " ms, median of 5\n";
}

void time_a_photograph(Studio& studio) {
  // Noise makes the largest files, and so the most work.
  QImage photograph(6000, 4000, QImage::Format_RGB32);
  QRandomGenerator(1).fillRange(reinterpret_cast<quint32*>(photograph.bits()),
                                photograph.sizeInBytes() / 4);
  const QString path = QDir::home().filePath("photograph.jpg");
  photograph.save(path);
  const auto act = [&](const char* name) {
    return [&studio, name] {
      studio.press(name);
      run_until_settled(studio);
    };
  };
  report_stall("opening 24 megapixels", [&] {
    studio.window.open(path);
    run_until_settled(studio);
  });
  add_layers(studio);
  time_strokes(studio);
  report_stall("zooming to 100%", [&] {
    studio.press("actual_size");
    run_for(1000);
  });
  time_strokes(studio);
  for (const char* name :
       {"fit", "generate", "compare", "accept_result", "invert_mask", "undo", "merge_layer"})
    report_stall(name, act(name));
  report_stall("dragging the opacity", [&] {
    for (int percent = 99; percent > 50; --percent, run_for(16))
      studio.find<QSlider>("layer_opacity")->setValue(percent);
  });
  for (const char* tool : {"move_tool", "wand_tool", "ellipse_tool"}) {
    studio.press(tool);
    report_stall(tool, [&] {
      sweep_brush(studio);
      run_until_settled(studio);
    });
  }
}

/// Needs SAM in the folder that OVERPAINT_SAM names, since the benchmark downloads nothing.
void time_selecting(Studio& studio) {
  if (!qEnvironmentVariableIsSet("OVERPAINT_SAM"))
    return void(std::cout << "selecting is skipped without OVERPAINT_SAM\n");
  const QString path = QDir::home().filePath("landscape.jpg");
  QImage(text_of((resource_folder() / "sketch.png").string()))
      .scaled(6000, 4000, Qt::IgnoreAspectRatio, Qt::SmoothTransformation)
      .save(path);
  studio.window.session().library.refresh({qEnvironmentVariable("OVERPAINT_SAM").toStdString()});
  studio.find<PaintPage>()->document->edit("",
                                           {Artwork::read(read_picture_file(path.toStdString()))});
  run_for(3000);
  const auto report = [&](const char* title, const std::function<void()>& start) {
    const Stopwatch clock;
    start();
    run_until_settled(studio);
    std::cout << title << ": " << qRound(1000 * clock.seconds()) << " ms\n";
  };
  report("encoding 24 megapixels for SAM", [&] { studio.press("object_tool"); });
  for (const QPointF point :
       {QPointF(5100, 580), {3000, 2000}, {1000, 500}, {3000, 3500}, {5100, 580}})
    report("a click", [&] { studio.drag({point}); });
  report("a box", [&] { studio.drag({{100, 1200}, {5900, 2700}}); });
}

/// Sums the time from each job's end to the next one's submission.
class IdleWatch : public QObject {
 public:
  explicit IdleWatch(EngineClient& engine) { engine.installEventFilter(this); }

  double seconds = 0;

 protected:
  bool eventFilter(QObject*, QEvent* event) override {
    if (event->type() != QEvent::ChildAdded) return false;
    if (since_end_) seconds += std::exchange(since_end_, std::nullopt)->seconds();
    // The child is not yet a Job while it is being added.
    QObject* child = static_cast<QChildEvent*>(event)->child();
    QTimer::singleShot(0, child, [this, child] {
      if (auto* job = qobject_cast<Job*>(child))
        connect(job, &Job::ended, this, [this] { since_end_.emplace(); });
    });
    return false;
  }

 private:
  std::optional<Stopwatch> since_end_;
};

void time_the_queue(Studio& studio) {
  constexpr int kPictures = 10'000;
  Session& session = studio.window.session();
  const Json settings = {{"model", "starter"},
                         {"size", "16x16"},
                         {"steps", 1},
                         {"output", QDir::home().filePath("batch").toStdString()}};
  const Batch batch({"bench", "", "generate", settings, {{"seed", range_values(1, kPictures, 1)}}});
  studio.show_page("queue");
  IdleWatch idle(session.engine);
  report_stall("working through 10,000 queued pictures", [&] {
    session.runner->add(batch, json_text(batch.freeze()));
    run_until([&] { return !session.queue.jobs().back().is_open(); });
  });
  if (session.queue.jobs().back().state != JobState::Done) qFatal("The batch failed.");
  std::cout << "from the engine's answer to the next request, with the picture saved and listed: "
            << idle.seconds * 1000 / kPictures << " ms\n";
}

void time_the_gallery(Studio& studio) {
  Gallery& gallery = studio.window.session().gallery;
  GalleryEntry entry =
      write_to_gallery({read_picture_file(resource_folder() / "sketch.png").bytes, {}},
                       gallery.folder(), QDateTime::currentDateTime());
  for (int number = 0; number < 25'000; ++number) {
    entry.key = str(number);
    entry.settings = {
        {"prompt",
         str("snowy mountains over a still lake at night, oil on canvas, study ", number)},
        {"seed", number}};
    gallery.add(entry);
  }
  run_for(500);
  report_stall("opening a gallery of 25,000", [&] {
    studio.show_page("gallery");
    run_for(1000);
  });
  QScrollBar* bar = studio.find<ThumbnailView>("gallery")->verticalScrollBar();
  report_stall("dragging through it", [&] {
    for (int step = 0; step <= 200; ++step) {
      bar->setValue(bar->maximum() / 200 * step);
      run_for(8);
    }
  });
  report_stall("searching it", [&] {
    for (const char key : std::string("lake study 1")) {
      QTest::keyClick(studio.find<QWidget>("gallery_search"), key);
      run_for(200);
    }
  });
}

}  // namespace
}  // namespace overpaint

int main(int argc, char** argv) try {
  using namespace overpaint;
  const QTemporaryDir home;
  live_in(home.path());
  const QApplication application(argc, argv);
  if (argc == 1) time_the_start();
  apply_theme(false);
  Studio studio({}, Studio::Models::Unchecked);
  if (argc > 1 && argv[1] == std::string_view("--open")) {
    studio.window.repaint();
    QCoreApplication::processEvents();
    return std::cout << "drawn\n" << std::flush ? 0 : 1;
  }
  if (!studio.hurry()) return 1;
  const auto runs = [&](std::string_view part) { return argc == 1 || argv[1] == part; };
  if (runs("canvas")) time_a_photograph(studio);
  if (runs("select")) time_selecting(studio);
  std::cout << studio.errors().toStdString();
  if (runs("gallery")) time_the_gallery(studio);
  if (runs("queue")) time_the_queue(studio);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
