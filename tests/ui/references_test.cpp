// Editing by instruction, and what else the studio does for the flow families.
#include <QClipboard>
#include <QListWidget>
#include <QMenu>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "media/decoding.h"
#include "media/picture.h"
#include "pages/paint/reference_strip.h"
#include "presets/preset.h"
#include "studio.h"

namespace overpaint {
namespace {

class ReferencesTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  QString picture(const QString& name, QColor colour, QSize size = {64, 64}) const {
    flat(size, colour).save(folder_.filePath(name));
    return folder_.filePath(name);
  }

  /// Opens a small klein on an empty canvas.
  [[nodiscard]] bool use_klein(const Studio& studio) const {
    if (!studio.hurry() || !studio.act("new_text")) return false;
    studio.type("model", folder_.filePath("klein-base") + '\n');
    studio.type("steps", "2");
    studio.type("guidance", "1");
    return studio.settle() && studio.errors().isEmpty();
  }

  [[nodiscard]] static bool drop_references(const Studio& studio, const QStringList& paths) {
    QMimeData mime;
    mime.setUrls(QUrl::fromStringList(
        QStringList(paths).replaceInStrings(QRegularExpression("^"), "file://")));
    QDragEnterEvent enter({}, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QDropEvent drop({}, Qt::CopyAction, &mime, Qt::LeftButton, {});
    QApplication::sendEvent(studio.find<ReferenceStrip>(), &enter);
    QApplication::sendEvent(studio.find<ReferenceStrip>(), &drop);
    return studio.settle();
  }

  /// The colours of the references, in their order.
  static QString colours(const PictureFiles& references) {
    QStringList names;
    for (const PictureFile& file : references)
      names.append(read_image(file).pixelColor(0, 0).name());
    return names.join(' ');
  }
  static QString shown(Studio& studio) { return colours(studio.window.session().references()); }

 private Q_SLOTS:
  void initTestCase() {
    const QString tests = QFileInfo(QFINDTESTDATA("../places.py")).path();
    QCOMPARE(QProcess::execute(OVERPAINT_PYTHON, {"-B", "-c", R"(
import pathlib, sys
sys.path += [sys.argv[1], sys.argv[1] + "/reference"]
import flow_models, sparse
folder = pathlib.Path(sys.argv[2])
klein = flow_models.small("klein")
flow_models.save(klein, folder / "klein-base")
shapes = {name: list(x.shape) for name, x in klein.transformer.state_dict().items()}
sparse.write_sparse(folder / "a/b/c/lone.safetensors", shapes | {"context_embedder.weight": [256, 7680]})
)",
                                                  tests, folder_.path()}),
             0);
  }
  void init() { forget_everything(); }

  void the_strip_takes_drops_and_pastes_and_undoes_them() {
    Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.find<ReferenceStrip>()->isHidden());
    QVERIFY(use_klein(studio));
    QVERIFY(studio.find<ReferenceStrip>()->isVisible());
    QVERIFY(drop_references(studio,
                            {picture("a.png", Qt::red, {96, 64}), picture("b.png", Qt::green)}));
    auto* list = studio.find<QListWidget>("reference");
    QVERIFY(studio.focus(list));
    QGuiApplication::clipboard()->setImage(flat({64, 64}, Qt::blue));
    QTest::keyClick(list, Qt::Key_V, Qt::ControlModifier);
    QVERIFY(studio.settle());
    QCOMPARE(shown(studio), "#ff0000 #00ff00 #0000ff");
    QVERIFY(studio.picture("input").isNull());

    list->setCurrentRow(2);
    QTest::keyClick(list, Qt::Key_Left, Qt::ShiftModifier);
    QCOMPARE(shown(studio), "#ff0000 #0000ff #00ff00");
    QVERIFY(studio.act("remove_reference"));
    QCOMPARE(shown(studio), "#ff0000 #00ff00");
    QVERIFY(studio.act("undo"));
    QCOMPARE(list->count(), 3);

    write_file(folder_.filePath("bad.png").toStdString(), "no picture");
    QVERIFY(studio.act_on_file("add_reference", folder_.filePath("bad.png")));
    VERIFY_CONTAINS(studio.errors(), "bad.png");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.picture("result").size(), QSize(96, 64));
    QCOMPARE(colours(studio.result_settings().references.value()), "#ff0000 #0000ff #00ff00");
  }

  void a_result_is_edited_with_one_click() {
    Studio studio;
    QVERIFY(studio.hurry_with_small_pictures());
    QVERIFY(studio.act("generate"));
    QVERIFY(studio.act("edit_result"));
    VERIFY_CONTAINS(studio.errors(), "does not edit by instruction");

    studio.type("model", folder_.filePath("klein-base") + '\n');
    QVERIFY(studio.settle());
    const QImage first = studio.picture("result");
    QVERIFY(studio.act("edit_result"));
    QVERIFY(studio.picture("input").isNull());
    studio.type("prompt", "make it snow");
    QTRY_COMPARE(studio.text("tokens"), "3 tokens");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(flattened(read_image(studio.result_settings().references->at(0))), first);
    QCOMPARE(studio.picture("result").size(), first.size());
    QVERIFY(studio.can_press("compare") && studio.act("compare"));
    QCOMPARE(studio.errors(), "");
  }

  void a_project_and_the_gallery_keep_their_references() {
    const QString project = folder_.filePath("edit.overpaint");
    QImage made;
    {
      Studio studio;
      QVERIFY(use_klein(studio));
      QVERIFY(drop_references(studio, {picture("a.png", Qt::red), picture("b.png", Qt::green)}));
      QVERIFY(studio.act("generate"));
      made = studio.picture("result");
      QVERIFY(studio.act("remove_reference"));
      QVERIFY(studio.act_on_file("save", project));
    }
    QVERIFY(QFile::remove(folder_.filePath("a.png")));
    forget_everything();
    Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.act_on_file("open", project));
    QCOMPARE(shown(studio), "#ff0000");
    QVERIFY(studio.act("recipe"));
    QCOMPARE(shown(studio), "#ff0000 #00ff00");
    QVERIFY(studio.window.windowTitle().contains('*'));
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.picture("result"), made);

    Gallery& gallery = studio.window.session().gallery;
    const GalleryEntry entry = gallery.find(studio.results().front()).value();
    for (const qint64 id : studio.results().mid(1)) QVERIFY(gallery.move_to_trash(id));
    QVERIFY(has_all_references(entry));
    const Trashed trashed = gallery.move_to_trash(studio.results().front()).value();
    QVERIFY(!has_all_references(entry));
    QCOMPARE(gallery.find(gallery.restore(trashed))->references, entry.references);
    QVERIFY(has_all_references(entry));
  }

  void presets_and_batches_have_the_references() {
    Studio studio;
    QVERIFY(use_klein(studio));
    const Preset preset{
        "edit", "", "generate", {{"reference", {picture("b.png", Qt::green).toStdString()}}}};
    Q_EMIT studio.find<Controls>()->preset_chosen(preset);
    QCOMPARE(shown(studio), "#00ff00");

    auto* menu = studio.find<QMenu>("presets_menu");
    Q_EMIT menu->aboutToShow();
    menu->actions().back()->trigger();
    studio.answer_dialog(folder_.filePath("saved.yaml"));
    QCOMPARE(
        json_text(load_preset(folder_.filePath("saved.yaml").toStdString()).settings["reference"]),
        json_text(preset.settings["reference"]));

    studio.show_page("batch");
    QVERIFY(studio.act("queue_batch"));
    Gallery& gallery = studio.window.session().gallery;
    QTRY_COMPARE_WITH_TIMEOUT(gallery.search("", false).ids.size(), 1, kPatience);
    const GalleryEntry entry = gallery.find(gallery.search("", false).ids.front()).value();
    QCOMPARE(colours(read_gallery_entry(entry).request.references.value()), "#00ff00");
  }

  void the_real_noise_level_is_shown() {
    Studio studio;
    QVERIFY(use_klein(studio));
    QVERIFY(studio.act_on_file("open", picture("large.png", Qt::red, {1024, 1024})));
    studio.type("steps", "4");
    studio.type("strength", "0.5\n");
    QTRY_COMPARE(studio.text("noise"), "Starts from 91% noise");
    studio.type("strength", "0.1\n");
    QTRY_COMPARE(studio.text("noise"), "Starts from 77% noise");
    VERIFY_CONTAINS(studio.text("forecast"), "1 of 4 steps");
    studio.choose("strength-means", "Sigma");
    QTRY_COMPARE(studio.text("noise"), "Starts from 10% noise");

    // A picture beyond the largest size is scaled to the model's area, and has that area's
    // schedule.
    studio.choose("strength-means", "Steps");
    QVERIFY(studio.act_on_file("open", picture("panorama.png", Qt::red, {9000, 1000})));
    QTRY_COMPARE(studio.text("noise"), "Starts from 77% noise");
  }

  void a_variant_is_chosen_on_the_models_page() {
    Studio studio;
    QVERIFY(use_klein(studio));
    studio.show_page("models");
    studio.choose("model_variant", "Distilled");
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.text("variant_finding"), "distilled by your choice");
    QCOMPARE(studio.window.session().description()->defaults.steps, 4);
    QVERIFY(!studio.window.session().applies("negative"));
  }

  void missing_companions_are_offered() {
    Studio studio;
    QVERIFY(studio.settle());
    studio.type("model", folder_.filePath("a/b/c/lone.safetensors") + '\n');
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.errors(), "needs the Qwen3 4B text encoder and the FLUX.2 VAE");
    QCOMPARE(studio.find<QAbstractButton>("download_missing")->text(), "Download (8.4 GB)");
    // The tests have no hub, so the download fails, with the name of what it asked for.
    QVERIFY(studio.act("download_missing"));
    VERIFY_CONTAINS(studio.errors(), "Comfy-Org/flux2-dev");
  }

  void a_restricted_licence_is_shown_before_the_download() {
    Studio studio;
    QVERIFY(studio.settle());
    studio.type("model", "Qwen/Qwen-Image-2.1\n");
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.find<Banner>("offer")->text(), "may not be used commercially");
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.find<QComboBox>("model")->currentText(), "starter");
    QVERIFY(studio.act("accept_licence"));
    VERIFY_CONTAINS(studio.errors(), "Qwen/Qwen-Image-2.1");
  }
};

const Registered<ReferencesTest> references_suite;

}  // namespace
}  // namespace overpaint

#include "references_test.moc"
