// Drives the real window over the real engine, as a user would.
#pragma once

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QDropEvent>
#include <QFileDialog>
#include <QFutureWatcher>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabletEvent>
#include <QTemporaryDir>
#include <QTreeView>
#include <list>

#include "base/system.h"
#include "layers/compositor.h"
#include "media/picture.h"
#include "pages/paint/controls.h"
#include "state/background.h"
#include "state/store/preferences.h"
#include "state/text.h"
#include "suites.h"
#include "widgets/banner.h"
#include "widgets/canvas/canvas.h"
#include "widgets/canvas/result_view.h"
#include "widgets/picture_view.h"
#include "widgets/thumbnail_view.h"
#include "window/main_window.h"

namespace overpaint {

constexpr int kPatience = 120'000;

inline QImage flat(QSize size, QColor colour) {
  QImage image(size, QImage::Format_RGB32);
  image.fill(colour);
  return image;
}

/// The largest difference in any channel of any pixel.
inline int levels_between(QImage first, QImage second) {
  if (first.size() != second.size()) return 256;
  for (QImage* image : {&first, &second}) image->convertTo(QImage::Format_ARGB32_Premultiplied);
  int most = 0;
  for (qsizetype at = 0; at < first.sizeInBytes(); ++at)
    most = std::max(most, std::abs(first.constBits()[at] - second.constBits()[at]));
  return most;
}

/// Colours that vary all over the picture, and differ with the seed.
inline QImage colour_ramps(QSize size, int seed, int least_alpha = 255) {
  QImage image(size, QImage::Format_ARGB32);
  for (int y = 0; y < size.height(); ++y) {
    for (int x = 0; x < size.width(); ++x)
      image.setPixel(x, y,
                     qRgba(x * seed % 256, y * (seed + 2) % 256, (x + 2 * y + 50 * seed) % 256,
                           255 - (x + y) % (256 - least_alpha)));
  }
  return image;
}

inline QString program(const char* name) {
  return QString::fromStdString(executable_folder() / name);
}

/// Moves this process into a new, empty home, as if the studio had never run. The only folder that
/// it removes is the temporary one that it made the last time, whatever the environment says.
inline void forget_everything() {
  // Qt remembers the first place where it kept its own settings, so the homes share one parent.
  static const QTemporaryDir homes;
  static std::optional<QTemporaryDir> home;
  if (!homes.isValid()) qFatal("No temporary folder can be made.");
  for (QThreadPool* pool : {serial_pool(), background_pool()}) pool->waitForDone();
  home.emplace(homes.filePath("home-XXXXXX"));
  if (!home->isValid()) qFatal("No temporary home can be made.");
  live_in(home->path());
}

/// Runs tests in a process of its own, with `variables` such as "NAME=value" in its environment.
/// Gives its report if it fails, and otherwise nothing.
inline QString failure_in_child(const QString& suite, const QStringList& variables,
                                const QStringList& options = {}) {
  QProcess child;
  child.setProcessChannelMode(QProcess::MergedChannels);
  child.start("env", variables + QStringList{program("test-ui"), suite} + options);
  const bool passed = child.waitForFinished(5 * kPatience) &&
                      child.exitStatus() == QProcess::NormalExit && child.exitCode() == 0;
  return passed ? "" : "The child failed: " + QString(child.readAll());
}

/// True under `./dev test --all`, which runs the long sweeps in full.
inline bool runs_all_tests() { return qEnvironmentVariable("OVERPAINT_ALL_TESTS") == "1"; }

/// The command for a test that ends its engine, or depends on what the engine has loaded or stored.
inline QStringList own_engine() { return {program("overpaint"), "engine"}; }

/// All other tests of a process share one engine, since starting one takes longer than most tests.
inline EngineClient& shared_engine() {
  static const QTemporaryDir home;
  static std::optional<EngineClient> engine;
  if (!engine) {
    QStringList command{"env"};
    for (const QString variable :
         {"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "HF_HUB_CACHE"})
      command.append(variable + '=' + home.path());
    engine.emplace(command + own_engine());
    qAddPostRoutine([] { engine.reset(); });
  }
  return *engine;
}

class Studio {
  /// Declared first, because the window uses it.
  std::unique_ptr<EngineClient> own_engine_;

 public:
  /// Checking costs a pass over every row at each change.
  enum class Models : uint8_t { Checked, Unchecked };

  explicit Studio(const QStringList& engine = {}, Models models = Models::Checked)
      : own_engine_(engine.isEmpty() ? nullptr : std::make_unique<EngineClient>(engine)),
        window(own_engine_ ? *own_engine_ : shared_engine(), preferences) {
    for (auto* view : window.findChildren<QAbstractItemView*>()) {
      if (models == Models::Checked) testers_.emplace_back(view->model());
    }
    window.show();
  }

  /// Leaves the shared engine no work from this test.
  ~Studio() {
    for (Job* job : window.engine().findChildren<Job*>()) job->cancel();
  }

  template <class Widget>
  Widget* find(const QString& name = {}) const {
    auto* widget = window.findChild<Widget*>(name);
    if (!widget) qFatal("The window has no %s.", qPrintable(name));
    return widget;
  }

  void press(const QString& name) const {
    QTest::mouseClick(find<QAbstractButton>(name), Qt::LeftButton);
  }

  bool can_press(const QString& name) const { return find<QAbstractButton>(name)->isEnabled(); }

  /// Presses a button, or picks a menu's entry, and waits for what it starts.
  [[nodiscard]] bool act(const QString& name) const {
    if (window.findChild<QAbstractButton*>(name)) {
      press(name);
    } else {
      find<QAction>(name)->trigger();
    }
    return settle();
  }

  /// Replaces a field's text, key by key. A line break at the end presses Return.
  void type(const QString& name, const QString& text) const {
    auto* field = find<QWidget>(name);
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, text.section('\n', 0, 0));
    if (text.endsWith('\n')) QTest::keyClick(field, Qt::Key_Return);
  }

  void choose(const QString& list, const QString& text) const {
    auto* box = find<QComboBox>(list);
    // An entry may also be named by its data, such as a setting's name.
    box->setCurrentText(box->findText(text) < 0 && box->findData(text) >= 0
                            ? box->itemText(box->findData(text))
                            : text);
    Q_EMIT box->activated(box->currentIndex());
  }

  void answer_dialog(const QString& path) const {
    auto* dialog = window.findChild<QFileDialog*>();
    if (!dialog) qFatal("No file dialog is open.");
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
    static_cast<QDialog*>(dialog)->accept();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  }

  [[nodiscard]] bool act_on_file(const QString& name, const QString& path) const {
    if (!act(name)) return false;
    answer_dialog(path);
    return settle();
  }

  /// The text of the question that is open; empty if there is none.
  QString question() const {
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    const auto* box = window.findChild<QMessageBox*>();
    return box ? box->text() : "";
  }

  [[nodiscard]] bool answer(QMessageBox::StandardButton button) const {
    if (question().isEmpty()) return false;
    find<QMessageBox>()->button(button)->click();
    return settle();
  }

  /// Gives the field the focus, so that keys and shortcuts go where they would for a user.
  [[nodiscard]] bool focus(QWidget* field) const {
    field->window()->activateWindow();
    field->setFocus();
    return QTest::qWaitFor([&] { return field->hasFocus(); });
  }

  /// Drops a file as if to move it, and says what the window made of that.
  Qt::DropAction drop(const QString& path, QPoint place = {600, 300}) const {
    QMimeData mime;
    mime.setUrls({QUrl::fromLocalFile(path)});
    const Qt::DropActions actions = Qt::MoveAction | Qt::CopyAction;
    QDragEnterEvent enter(place, actions, &mime, Qt::LeftButton, Qt::ShiftModifier);
    QDropEvent drop(place, actions, &mime, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(find<QStackedWidget>("pages")->currentWidget(), &enter);
    QApplication::sendEvent(find<QStackedWidget>("pages")->currentWidget(), &drop);
    return settle() ? drop.dropAction() : Qt::IgnoreAction;
  }

  /// Drags over a view, through points of its picture.
  void drag(const QList<QPointF>& points, const QString& name = "input",
            Qt::KeyboardModifiers keys = {}) const {
    auto* view = find<Viewport>(name);
    const auto send = [&](QEvent::Type type, QPointF point) {
      QMouseEvent event(type, view->to_view(point), {},
                        type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton,
                        type == QEvent::MouseButtonRelease ? Qt::NoButton : Qt::LeftButton, keys);
      event.setTimestamp(milliseconds_ += kMillisecondsPerEvent);
      QApplication::sendEvent(view, &event);
    };
    send(QEvent::MouseButtonPress, points.front());
    for (const QPointF point : points) send(QEvent::MouseMove, point);
    send(QEvent::MouseButtonRelease, points.back());
  }

  /// Drags a pen over the canvas. The samples' times are not used.
  void drag_pen(const QList<PenSample>& samples,
                QPointingDevice::PointerType end = QPointingDevice::PointerType::Pen) const {
    const QPointingDevice pen("pen", 1, QInputDevice::DeviceType::Stylus, end,
                              QInputDevice::Capability::All, 1, 3);
    auto* canvas = find<Canvas>();
    const auto send = [&](QEvent::Type type, const PenSample& sample) {
      const bool is_lifted = type == QEvent::TabletRelease;
      QTabletEvent event(type, &pen, canvas->to_view(sample.point), {},
                         is_lifted ? 0 : sample.pressure, static_cast<float>(60 * sample.tilt.x()),
                         static_cast<float>(60 * sample.tilt.y()), 0, 0, 0, {},
                         type == QEvent::TabletMove ? Qt::NoButton : Qt::LeftButton,
                         is_lifted ? Qt::NoButton : Qt::LeftButton);
      event.setTimestamp(milliseconds_ += kMillisecondsPerEvent);
      QApplication::sendEvent(canvas, &event);
    };
    send(QEvent::TabletPress, samples.front());
    for (const PenSample& sample : samples) send(QEvent::TabletMove, sample);
    send(QEvent::TabletRelease, samples.back());
  }

  /// Chooses a tool, drags it, and waits for what it starts.
  [[nodiscard]] bool use(const QString& tool, const QList<QPointF>& points,
                         Qt::KeyboardModifiers keys = {}) const {
    if (!find<QAction>(tool)->isChecked()) press(tool);
    drag(points, "input", keys);
    return settle();
  }

  void set_colour(const QColor& colour) const { Q_EMIT find<Canvas>()->colour_picked(colour); }
  const Layer& layer() const { return *artwork().find(artwork().current); }
  QColor colour_at(int x, int y) const {
    return flattened(composite(artwork().layers, {x, y, 1, 1})).pixelColor(0, 0);
  }
  int mark_at(int x, int y) const {
    return qAlpha(artwork().mask.pixels.copy({x, y, 1, 1}).pixel(0, 0));
  }

  /// Opens a button's menu, and picks the entry with that text.
  void pick(const QString& button, const QString& text) const {
    pick(*find<QPushButton>(button)->menu(), text);
  }

  static void pick(QMenu& menu, const QString& text) {
    Q_EMIT menu.aboutToShow();
    for (QAction* action : menu.actions()) {
      if (action->text() == text) return action->trigger();
    }
    qFatal("The menu has no %s.", qPrintable(text));
  }

  /// Waits until no job of the queue is waiting or running.
  [[nodiscard]] bool finish_queue() const {
    const auto is_over = [](const QueuedJob& job) {
      return job.state != JobState::Waiting && !job.is_running;
    };
    return settle() &&
           QTest::qWaitFor(
               [&] { return std::ranges::all_of(find<Session>()->queue.jobs(), is_over); },
               kPatience) &&
           settle();
  }

  void show_page(const QString& name) const { find<QAction>("page_" + name)->trigger(); }

  /// A table's column, as "first|second".
  QString column(const QString& table, int index) const {
    const QAbstractItemModel& rows = *find<QTreeView>(table)->model();
    QStringList cells;
    for (int row = 0; row < rows.rowCount(); ++row)
      cells.append(rows.index(row, index).data().toString());
    return cells.join('|');
  }

  void choose_row(const QString& table, const QString& first_cell) const {
    auto* view = find<QTreeView>(table);
    const auto row = static_cast<int>(column(table, 0).split('|').indexOf(first_cell));
    view->setCurrentIndex(view->model()->index(row, 0));
  }

  QImage picture(const QString& name) const {
    if (name == "input") return artwork().is_empty() ? QImage() : flattened(artwork().picture());
    const auto* view = window.findChild<ResultView*>(name);
    if (!view) return find<PictureView>(name)->picture();
    return view->preview().isNull() ? view->pixels().whole().convertToFormat(QImage::Format_RGB32)
                                    : view->preview();
  }

  const Artwork& artwork() const { return find<Canvas>()->artwork(); }
  QImage mask() const { return artwork().mask.pixels.copy(artwork().frame); }
  Request result_settings() const { return find<ResultView>("result")->result().value().request; }
  QString settings() const { return QString::fromStdString(json_text(find<Controls>()->values())); }
  QList<qint64> results(const QString& view = "filmstrip") const {
    return find<ThumbnailView>(view)->results->ids();
  }
  QString text(const QString& label) const { return find<QLabel>(label)->text(); }
  QString errors() const { return find<Banner>("errors")->text(); }
  QString notices() const { return find<Banner>("notices")->text(); }

  /// Whether no job runs and no picture is being read or written.
  bool is_settled() const {
    const auto is_enabled = [](const QAbstractButton* button) { return button->isEnabled(); };
    return (generate_->isEnabled() || !controls_->problem().isEmpty()) &&
           std::ranges::none_of(cancels_, is_enabled) && !window.findChild<QFutureWatcherBase*>();
  }

  [[nodiscard]] bool settle() const {
    // Twice, since one queued call may lead to another.
    const auto settled = [this] {
      for (int pass = 0; pass < 2; ++pass) QCoreApplication::processEvents();
      return is_settled();
    };
    return QTest::qWaitFor(settled, kPatience);
  }

  /// Settles, and then makes pictures in few steps.
  [[nodiscard]] bool hurry() const {
    const bool settled = settle();
    type("steps", "4");
    return settled;
  }

  /// The same, and pictures are 64 pixels wide and high.
  [[nodiscard]] bool hurry_with_small_pictures() const {
    const bool settled = hurry();
    choose("size", "1:1");
    type("width", "64\n");
    return settled;
  }

  /// Starts a job of many steps, and waits until it is among them.
  [[nodiscard]] bool start_long_job() const {
    type("steps", "1000");
    press("generate");
    return QTest::qWaitFor([&] { return picture("result").size() == QSize(32, 32); }, kPatience);
  }

  Preferences preferences;
  MainWindow window;

 private:
  /// MyPaint's brushes depend on the pen's speed.
  static constexpr int kMillisecondsPerEvent = 10;
  mutable quint64 milliseconds_ = 0;
  std::list<QAbstractItemModelTester> testers_;
  // These are looked up once, because `settle` polls them.
  QAbstractButton* generate_ = find<QAbstractButton>("generate");
  const Controls* controls_ = find<Controls>();
  QList<QAbstractButton*> cancels_ =
      window.findChildren<QAbstractButton*>(QRegularExpression("cancel$"));
};

}  // namespace overpaint
