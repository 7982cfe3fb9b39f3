// Writes a screenshot of every page, empty and in use, in both themes and at two sizes.
// With --manual, it writes the manual's pictures instead.
#include <QTabWidget>
#include <iostream>

#include "screenshots/manual.h"
#include "widgets/theme.h"

namespace overpaint {
namespace {

/// Saves the current page as "<name>-<theme>-<height>.png".
void photograph(Studio& studio, const QDir& folder, const QString& name) {
  for (const bool is_light : {true, false}) {
    apply_theme(is_light);
    for (const QSize size : {QSize(1920, 1080), QSize(1280, 720)}) {
      const QString file =
          QString("%1-%2-%3.png").arg(name, is_light ? "light" : "dark").arg(size.height());
      save_picture(screenshot_of(studio, size), folder.filePath(file));
    }
  }
}

void photograph_pages(Studio& studio, const QDir& folder, const QString& state) {
  for (const QString page : {"paint", "batch", "queue", "gallery", "models", "embeddings",
                             "training", "graphs", "settings"}) {
    studio.show_page(page);
    photograph(studio, folder, page + '-' + state);
  }
}

void paint_pictures(const Studio& studio) {
  studio.show_page("paint");
  QTest::mouseClick(studio.find<Banner>("offer")->findChild<QWidget*>("dismiss"), Qt::LeftButton);
  studio.type("seed", "4");
  studio.type("count", "3");
  require(studio.act("generate") && studio.act("accept_result"));
  studio.type("count", "1");
  studio.type("prompt", "snowy mountains, at sunset, lake, clouds");
  require(studio.use("ellipse_tool", {{110, 50}, {250, 160}}) && studio.act("generate"));
}

void encode_captions(const Studio& studio) {
  const QDir pictures(QDir::home().filePath("landscapes"));
  make_folder(pictures.path().toStdString());
  const Gallery& gallery = studio.find<Session>()->gallery;
  for (qint64 id = 1; id <= 6; ++id) {
    const GalleryEntry entry = gallery.find(id).value();
    const std::string stem = pictures.filePath(QString("view-%1").arg(id)).toStdString();
    fs::copy_file(entry.file, stem + ".png");
    const QString caption = text_of(entry.settings.value("prompt", ""));
    if (id != 2)
      write_file(stem + ".txt", QStringList(id == 4 ? 10 : 1, caption).join(", ").toStdString());
  }
  studio.type("embed_input", pictures.path() + '\n');
  require(studio.settle());
}

void use_every_page(const Studio& studio) {
  studio.show_page("batch");
  require(studio.act("batch_sample") && studio.act("queue_batch") && studio.finish_queue());
  encode_captions(studio);
  require(studio.act("start_embedding") && studio.act("train_sample") &&
          studio.act("start_training") && studio.finish_queue());
  require(studio.act("verify"));
  paint_pictures(studio);
  Gallery& gallery = studio.find<Session>()->gallery;
  gallery.set_on_board(gallery.add_board("Mountains"), {1, 2, 3}, true);
  gallery.set_starred(11, true);
}

void photograph_everything(Studio& studio, const QDir& folder) {
  photograph_pages(studio, folder, "empty");
  use_every_page(studio);
  photograph_pages(studio, folder, "in-use");
  studio.show_page("models");
  studio.find<QTabWidget>("model_tabs")->setCurrentIndex(1);
  photograph(studio, folder, "models-catalogue");
}

}  // namespace
}  // namespace overpaint

int main(int argc, char** argv) try {
  using namespace overpaint;
  const QTemporaryDir home;
  live_in(home.path());
  const QApplication application(argc, argv);
  QStringList arguments = QApplication::arguments();
  const bool is_for_manual = arguments.removeOne("--manual");
  const QDir folder(arguments.value(1, "."));
  make_folder(folder.path().toStdString());
  apply_theme(false);
  Studio studio({}, Studio::Models::Unchecked);
  require(studio.settle());
  if (is_for_manual) {
    photograph_for_manual(studio, folder);
  } else {
    photograph_everything(studio, folder);
  }
  std::cout << "The screenshots are in " << folder.absolutePath().toStdString() << ".\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
