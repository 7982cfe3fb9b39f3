// ControlNets and regions in the studio.
#include <QCheckBox>
#include <QClipboard>
#include <QListWidget>
#include <QPainter>

#include "presets/preset.h"
#include "settings/controls.h"
#include "studio.h"

namespace overpaint {
namespace {

class ControlPanelTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  /// A black square on white.
  QString drawing(const QString& name, int corner = 16) const {
    QImage image = flat({64, 64}, Qt::white);
    QPainter(&image).drawRect(corner, corner, 30, 30);
    image.save(folder_.filePath(name));
    return folder_.filePath(name);
  }

  [[nodiscard]] static bool open_panel(const Studio& studio) {
    if (!studio.hurry_with_small_pictures()) return false;
    studio.type("seed", "1");
    return studio.act("control_fold");
  }

  static int white_in_hint(const Studio& studio) {
    const QImage grey = studio.find<Canvas>()->hint().convertToFormat(QImage::Format_Grayscale8);
    return static_cast<int>(
        std::count(grey.constBits(), grey.constBits() + grey.sizeInBytes(), 255));
  }

  static QString recorded(const ControlSettings& controls) {
    return text_of(json_text(settings_to_json(controls_alone(controls))));
  }
  static QString shown(Studio& studio) { return recorded(studio.window.session().controls()); }

  static QImage generated(const Studio& studio) {
    return studio.act("generate") && studio.errors().isEmpty() ? studio.picture("result")
                                                               : QImage();
  }

 private Q_SLOTS:
  void init() { forget_everything(); }

  void the_canvas_steers_and_its_hint_follows_the_sliders() {
    Studio studio;
    QVERIFY(open_panel(studio));
    const QImage plain = generated(studio);
    QVERIFY(studio.act("control_from_canvas"));
    QCOMPARE(shown(studio), R"({"control":[{"file":"starter-edges","preprocess":"canny"}]})");
    QTRY_VERIFY(white_in_hint(studio) > 0);
    const int edges = white_in_hint(studio);
    studio.type("control_low", "10");
    studio.type("control_high", "20");
    QTRY_VERIFY(white_in_hint(studio) > edges);
    const QImage steered = generated(studio);
    QVERIFY(!steered.isNull() && steered != plain);
    studio.type("control_strength", "0");
    QCOMPARE(generated(studio), plain);

    studio.choose("control_preprocess", "Scribble");
    VERIFY_CONTAINS(studio.find<Banner>("control_advice")->text(), "not made for scribble");
    studio.find<QCheckBox>("show_hint")->click();
    QVERIFY(studio.find<Canvas>()->hint().isNull());
    QVERIFY(studio.act("remove_control"));
    QCOMPARE(shown(studio), "{}");
    QVERIFY(studio.act("undo"));
    VERIFY_CONTAINS(shown(studio), "scribble");
    QVERIFY(studio.act("ip-adapter_from_copy"));
    VERIFY_CONTAINS(studio.errors(), "No IP-Adapter that fits this model");
  }

  void a_picture_prompt_finds_the_librarys_adapter() {
    const QTemporaryDir models;
    const QString source = QT_TESTCASE_SOURCEDIR "/..";
    QCOMPARE(QProcess::execute(OVERPAINT_PYTHON, {"-B", "-c", R"(
import sys
source, folder = sys.argv[1:]
sys.path += [source + "/tests", source + "/tests/reference"]
import control_models, diffusers, safetensors.torch
unet = diffusers.UNet2DConditionModel.from_pretrained(source + "/resources/starter/model/unet")
encoder = control_models.image_encoder()
encoder.save_pretrained(folder + "/image_encoder")
adapter = control_models.flattened(control_models.ip_adapter(unet, encoder))
safetensors.torch.save_file(adapter, folder + "/style.safetensors")
)",
                                                  source, models.path()}),
             0);
    Studio studio(own_engine());
    QVERIFY(open_panel(studio));
    studio.window.session().library.refresh({.add = models.path().toStdString()});
    QTRY_VERIFY_WITH_TIMEOUT(studio.window.session().library.rowCount() > 0, kPatience);
    const QImage plain = generated(studio);
    QVERIFY(studio.act_on_file("ip-adapter_from_file", drawing("style.png")));
    VERIFY_CONTAINS(shown(studio), "style.safetensors");
    const QImage steered = generated(studio);
    QVERIFY(!steered.isNull() && steered != plain);
    studio.type("ip-adapter_strength", "0");
    QCOMPARE(generated(studio), plain);
  }

  void a_region_takes_the_mask() {
    Studio studio;
    QVERIFY(open_panel(studio));
    const QImage plain = generated(studio);
    QVERIFY(studio.act("region_from_mask"));
    VERIFY_CONTAINS(studio.errors(), "mask brush first");
    QVERIFY(studio.act("mask_tool"));
    studio.drag({{20, 20}, {200, 60}});
    QVERIFY(studio.act("region_from_mask"));
    QVERIFY(studio.artwork().mask.pixels.is_blank());
    QTRY_VERIFY(white_in_hint(studio) > 0);
    studio.type("region_prompt", "snow at night");
    QCOMPARE(studio.find<QListWidget>("control_list")->item(0)->text(), "Region: snow at night");
    const QImage steered = generated(studio);
    QVERIFY(!steered.isNull() && steered != plain);
    QVERIFY(studio.act("undo"));
    QCOMPARE(shown(studio), R"({"region":[{"mask":"mask"}]})");
    QVERIFY(studio.act("undo"));
    QCOMPARE(shown(studio), "{}");
    QVERIFY(!studio.artwork().mask.pixels.is_blank());
  }

  void a_project_and_its_results_keep_their_controls() {
    const QString project = folder_.filePath("control.overpaint");
    QImage made;
    {
      Studio studio;
      QVERIFY(open_panel(studio));
      QVERIFY(studio.act_on_file("control_from_file", drawing("first.png")));
      QVERIFY(studio.act_on_file("control_mask_from_file", drawing("mask.png", 4)));
      made = generated(studio);
      QGuiApplication::clipboard()->setImage(QImage(drawing("second.png", 30)));
      QVERIFY(studio.act("control_picture_from_clipboard"));
      QVERIFY(studio.act_on_file("save", project));
    }
    QVERIFY(QFile::remove(folder_.filePath("first.png")));
    forget_everything();
    Studio studio;
    QVERIFY(studio.settle());
    QVERIFY(studio.act_on_file("open", project));
    VERIFY_CONTAINS(shown(studio), R"("image":"pasted")");
    QVERIFY(!studio.window.isWindowModified());
    QVERIFY(studio.act("recipe"));
    VERIFY_CONTAINS(shown(studio), "first.png");
    QVERIFY(!made.isNull());
    QCOMPARE(generated(studio), made);
  }

  void a_project_opens_though_a_results_control_picture_was_lost() {
    const QString project = folder_.filePath("lost.overpaint");
    Studio studio;
    QVERIFY(open_panel(studio));
    QVERIFY(studio.act_on_file("control_from_file", drawing("first.png")));
    QVERIFY(!generated(studio).isNull());
    QVERIFY(fs::remove(
        studio.window.session().gallery.find(studio.results().front())->references.at(0)));
    QVERIFY(studio.act_on_file("save", project));
    QVERIFY(studio.act_on_file("open", project));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.results().size(), 1);
  }

  void a1111s_fields_are_restored_and_ask_for_the_picture() {
    QImage foreign = flat({64, 64}, Qt::gray);
    foreign.setText("parameters", R"(a lake
Steps: 4, Sampler: Euler, CFG scale: 5, Seed: 3, Size: 64x64, ControlNet 0: "Module: canny, Model: control_v11p_sd15_canny [d14c016b], Weight: 0.8, Resize Mode: Crop and Resize, Processor Res: 512, Threshold A: 50.0, Threshold B: 150.0, Guidance Start: 0.0, Guidance End: 0.7, Pixel Perfect: False, Control Mode: Balanced")");
    foreign.save(folder_.filePath("a1111.png"));
    Studio studio;
    QVERIFY(open_panel(studio));
    studio.drop(folder_.filePath("a1111.png"), {50, 300});
    VERIFY_CONTAINS(studio.notices(), "give them under Control");
    VERIFY_CONTAINS(shown(studio), R"("high":150,"image":"image","low":50)");
    QVERIFY(studio.act("generate"));
    VERIFY_CONTAINS(studio.errors(), "was recorded without its picture");
    QVERIFY(studio.act("replace_control"));
    QVERIFY(studio.act_on_file("control_picture_from_file", drawing("square.png")));
    QCOMPARE(studio.find<Banner>("control_advice")->text(), "");
    QVERIFY(!generated(studio).isNull());
    QCOMPARE(studio.result_settings().controls->at(0).value_or("end", 1.0), 0.7);
  }

  void the_type_picks_a_model_or_offers_its_download() {
    Studio studio;
    QVERIFY(open_panel(studio));
    Session& session = studio.window.session();
    reply::Description sd15 = session.description().value();
    sd15.context_width = 768;
    session.set_description(sd15);
    QVERIFY(studio.act("control_from_copy"));
    VERIFY_CONTAINS(shown(studio), "control_v11p_sd15_canny");
    studio.choose("control_preprocess", "Lineart");
    VERIFY_CONTAINS(shown(studio), "control_v11p_sd15_lineart");
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    QCOMPARE(studio.find<QAbstractButton>("download_control")->text(), "Get it (723 MB)");
    // The tests have no hub, so the download fails, with the name of what it asked for.
    QVERIFY(studio.act("download_control"));
    VERIFY_CONTAINS(studio.errors(), "lllyasviel/control_v11p_sd15_lineart");
  }

  void a_preset_is_taken_and_its_strength_is_swept() {
    Studio studio;
    QVERIFY(open_panel(studio));
    const Json control{{"file", "starter-edges"}, {"image", drawing("square.png").toStdString()}};
    Q_EMIT studio.find<Controls>()->preset_chosen(
        {"edges", "", "generate", {{"control", Json::array({control})}}});
    QTRY_VERIFY(white_in_hint(studio) > 0);
    // The drawing is inverted.
    QVERIFY(white_in_hint(studio) < 200);

    // The batch takes the picture that the panel shows, whatever has become of its file.
    flat({64, 64}, Qt::black).save(folder_.filePath("square.png"));
    studio.show_page("batch");
    studio.choose("axis_1", "control.strength");
    studio.type("values_1", "0.5, 1.0");
    QVERIFY(studio.act("queue_batch"));
    Gallery& gallery = studio.window.session().gallery;
    QTRY_COMPARE_WITH_TIMEOUT(gallery.search("", false).ids.size(), 2, kPatience);
    QSet<double> strengths;
    for (const qint64 id : gallery.search("", false).ids) {
      const Record used = read_gallery_entry(gallery.find(id).value()).request.controls->at(0);
      QCOMPARE(QImage::fromData(QByteArrayView(*used.find<PictureFile>("image")->bytes))
                   .pixelColor(0, 0),
               Qt::white);
      strengths.insert(*used.find<double>("strength"));
    }
    QCOMPARE(strengths, QSet<double>({0.5, 1}));
  }
};

const Registered<ControlPanelTest> control_panel_suite;

}  // namespace

}  // namespace overpaint

#include "control_panel_test.moc"
