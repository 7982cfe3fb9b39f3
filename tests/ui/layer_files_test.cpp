#include <QStandardPaths>

#include "base/numbers.h"
#include "state/document/autosave.h"
#include "state/files/openraster.h"
#include "state/files/psd.h"
#include "state/files/zip_archive.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

/// All that is saved of a stack, as text.
QString saved_text(const Layers& layers, QPoint origin = {}) {
  QString text;
  for (const Layer& layer : layers) {
    const QRect bounds = layer.pixels.bounds();
    const QImage pixels = layer.pixels.copy(bounds);
    QDebug(&text) << layer.name << layer.opacity << names_of(layer.blend).title << layer.is_visible
                  << layer.is_locked << layer.locks_alpha << layer.is_group << layer.is_isolated()
                  << (bounds.isEmpty() ? bounds : bounds.translated(-origin))
                  << qHashBits(pixels.constBits(), pixels.sizeInBytes())
                  << saved_text(layer.children, origin);
  }
  return text;
}

Artwork layered_artwork() {
  Artwork artwork = Artwork::of("ground", TiledImage(colour_ramps({300, 200}, 3), {-40, -10}));
  const Layer glaze{.name = "glaze & <“ink”> 夜",
                    .pixels = TiledImage(colour_ramps({200, 100}, 5, 0), {150, 20}),
                    .opacity = 0.8,
                    .blend = BlendMode::Multiply,
                    .locks_alpha = true};
  const Layer hidden{.name = "hidden",
                     .pixels = TiledImage(flat({50, 50}, Qt::red)),
                     .is_visible = false,
                     .is_locked = true};
  const Layer inner{
      .name = "inner",
      .is_group = true,
      .children = {{.name = "patch", .pixels = TiledImage(colour_ramps({90, 90}, 2, 100))}},
      .opacity = 0.6};
  artwork.layers.push_back({.name = "through",
                            .is_group = true,
                            .children = {glaze, hidden, {.name = "empty"}},
                            .passes_through = true});
  artwork.layers.push_back(inner);
  return artwork;
}

void write_stack_xml(const QString& path, const std::string& xml) {
  ZipWriter zip(path.toStdString());
  zip.add("stack.xml", make_blob(xml));
  zip.add("a.png", make_blob(encode_png(flat({4, 4}, Qt::red))));
  zip.commit();
}

QSet<QString> autosave_parts() {
  const QStringList names = QDir(data_folder() / "autosave-parts").entryList(QDir::Files);
  return {names.begin(), names.end()};
}

QString python_output(const QString& script, const QStringList& arguments) {
  QProcess python;
  python.setProcessChannelMode(QProcess::MergedChannels);
  python.start(OVERPAINT_PYTHON, QStringList{"-c", script} + arguments);
  python.waitForFinished(kPatience);
  return python.readAll();
}

class LayerFilesTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void init() { forget_everything(); }

  void a_project_keeps_its_layers_box_and_mask() {
    const QString path = folder_.filePath("layers.overpaint");
    Artwork saved;
    {
      const Studio studio;
      write_openraster(folder_.filePath("a.ora").toStdString(), layered_artwork());
      QVERIFY(studio.hurry() && studio.act_on_file("open", folder_.filePath("a.ora")));
      QVERIFY(studio.use("box_tool", {{-30, 20}, {98, 148}}) && studio.act("generate") &&
              studio.act("accept_result"));
      QVERIFY(studio.use("mask_tool", {{-20, 50}, {280, 60}}) && studio.act("layer_below"));
      QVERIFY(studio.act_on_file("save", path));
      QCOMPARE(studio.window.windowTitle(), "layers – Overpaint");
      saved = studio.artwork();
    }
    forget_everything();
    const Studio studio;
    QVERIFY(studio.settle() && studio.act_on_file("open", path));
    const Artwork& opened = studio.artwork();
    QCOMPARE(saved_text(opened.layers), saved_text(saved.layers));
    QCOMPARE(saved_text({opened.mask}), saved_text({saved.mask}));
    QCOMPARE(opened.frame, saved.frame);
    QCOMPARE(opened.box, saved.box);
    QCOMPARE(studio.layer().name, saved.find(saved.current)->name);
    VERIFY_CONTAINS(opened.layers.back().settings, "autumn mountains");
  }

  void a_flat_project_stays_readable_by_older_releases() {
    const fs::path path = folder_.filePath("flat.overpaint").toStdString();
    for (const auto& [artwork, version] :
         {std::pair(Artwork::blank({8, 8}), 1), {layered_artwork(), 4}}) {
      write_project(path, {artwork}, Purpose::Project);
      QCOMPARE(Json::parse(*ZipReader(path, "", "").read("project.json"))["version"].get<int>(),
               version);
    }
  }

  void autosave_writes_only_what_changed() {
    QVERIFY(colour_ramps({1024, 768}, 3).save(folder_.filePath("photograph.png")));
    QString text;
    {
      Studio studio;
      QVERIFY(studio.settle() && studio.act_on_file("open", folder_.filePath("photograph.png")) &&
              studio.act("new_layer"));
      QVERIFY(studio.use("colour_tool", {{30, 100}, {1000, 100}}));
      QTRY_COMPARE(autosave_parts().size(), 4);
      const QSet<QString> before = autosave_parts();
      const auto time_of = [](const QString& name) {
        return fs::last_write_time(data_folder() / "autosave-parts" / name.toStdString());
      };
      QHash<QString, fs::file_time_type> times;
      for (const QString& name : before) times[name] = time_of(name);
      QVERIFY(studio.use("colour_tool", {{100, 200}}));
      QTRY_VERIFY((autosave_parts() - before).size() == 1 &&
                  (before - autosave_parts()).size() == 1);
      for (const QString& name : autosave_parts() & before) QVERIFY(time_of(name) == times[name]);
      QCOMPARE_LT(fs::file_size(data_folder() / "autosave.overpaint"), 4096U);
      text = saved_text(studio.artwork().layers);
      QVERIFY(studio.window.close());
    }
    const Studio studio;
    QVERIFY(studio.settle());
    QCOMPARE(saved_text(studio.artwork().layers), text);
  }

  void openraster_comes_back_whole() {
    const Artwork artwork = layered_artwork();
    const fs::path path = folder_.filePath("a.ora").toStdString();
    write_openraster(path, artwork);
    QStringList notices;
    QCOMPARE(saved_text(read_openraster(path, notices).layers),
             saved_text(artwork.layers, artwork.frame.topLeft()));
    QCOMPARE(notices, QStringList());
    QCOMPARE(read_file(path, kMebibyte).substr(30, 24), "mimetypeimage/openraster");
  }

  void mypaints_files_open() {
    const QDir data(QFINDTESTDATA("../../../shared/data/mypaint-ora"));
    if (!data.exists("smallimage.ora")) QSKIP("../shared/data/mypaint-ora is missing.");
    const Studio studio;
    for (const auto& [name, size] : {std::pair("smallimage.ora", QSize(128, 128)),
                                     {"bigimage.ora", {3520, 2688}},
                                     {"fill_outlines.ora", {3456, 3008}}}) {
      QVERIFY(studio.settle() && studio.act_on_file("open", data.filePath(name)));
      QCOMPARE(studio.errors(), "");
      QCOMPARE(studio.artwork().frame.size(), size);

      int count = 0;
      each_layer(studio.artwork().layers,
                 [&](const Layer& layer) { count += layer.is_group ? 0 : 1; });
      QCOMPARE(count,
               text_of(*ZipReader(data.filePath(name).toStdString(), "", "").read("stack.xml"))
                   .count("<layer "));
    }
  }

  void a_strange_openraster_file_is_explained_data() {
    QTest::addColumn<QString>("stack");
    QTest::addColumn<QString>("message");
    QTest::newRow("unknown mode") << R"(<layer src="a.png" composite-op="krita:burn"/>)"
                                  << "“krita:burn” are shown as Normal";
    QTest::newRow("text") << R"(<text>a</text><layer src="a.png"/>)" << "“text” elements";
    QTest::newRow("missing picture") << R"(<layer src="b.png"/>)" << "b.png is missing";
    QTest::newRow("far away") << R"(<layer src="a.png" x="1e30"/>)" << "the attribute x is";
    QTest::newRow("broken") << "<layer src=" << "stack.xml cannot be read";
    QTest::newRow("deep") << QString("<stack>").repeated(50'000) << "nested more than 24 deep";
    QTest::newRow("many") << QString("<stack/>").repeated(5000) << "more than 1000 layers";
  }

  void a_strange_openraster_file_is_explained() {
    QFETCH(const QString, stack);
    QFETCH(const QString, message);
    const QString path = folder_.filePath("strange.ora");
    write_stack_xml(path,
                    R"(<image w="4" h="4"><stack>)" + stack.toStdString() + "</stack></image>");
    QStringList notices;
    const QString cause = refusal([&] { read_openraster(path.toStdString(), notices); });
    VERIFY_CONTAINS(cause + notices.join(' '), message);
  }

  void psd_tools_reads_the_layers() {
    const Artwork artwork = layered_artwork();
    const QString path = folder_.filePath("a.psd");
    QCOMPARE(write_psd(path.toStdString(), artwork), QStringList());
    QCOMPARE(python_output(R"(
import sys, psd_tools
psd = psd_tools.PSDImage.open(sys.argv[1])
psd.topil().save(sys.argv[1] + ".png")
for layer in psd.descendants():
    print(layer.name, layer.kind, layer.blend_mode.name, layer.opacity, layer.visible, layer.parent is psd, sep="|")
    if layer.name.startswith("glaze"):
        print(layer.bbox)
        layer.topil().save(sys.argv[1] + ".glaze.png")
)",
                           {path}),
             "ground|pixel|NORMAL|255|True|True\n"
             "through|group|PASS_THROUGH|255|True|True\n"
             "glaze & <“ink”> 夜|pixel|MULTIPLY|204|True|False\n(190, 30, 390, 130)\n"
             "hidden|pixel|NORMAL|255|False|False\n"
             "empty|pixel|NORMAL|255|True|False\n"
             "inner|group|NORMAL|153|True|True\n"
             "patch|pixel|NORMAL|255|True|False\n");
    QCOMPARE(levels_between(QImage(path + ".png"), artwork.picture()), 0);
    QCOMPARE(
        levels_between(QImage(path + ".glaze.png"), artwork.layers[1].children[0].pixels.whole()),
        0);
  }

  void the_picture_is_exported_in_each_format() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("new_layer") &&
            studio.use("colour_tool", {{40, 40}, {200, 60}}));
    studio.choose("layer_blend", "Erase");
    for (const char* name : {"out.png", "out.ora", "out.psd"})
      QVERIFY(studio.act_on_file("export_picture", folder_.filePath(name)));
    QCOMPARE(studio.errors(), "");
    VERIFY_CONTAINS(studio.notices(), "“Layer 1” is saved as Normal");
    QCOMPARE(levels_between(QImage(folder_.filePath("out.png")), studio.artwork().picture()), 0);
    QVERIFY(read_file(folder_.filePath("out.psd").toStdString(), kMebibyte).starts_with("8BPS"));
    QVERIFY(studio.act_on_file("export_picture", folder_.filePath("out.xcf")));
    VERIFY_CONTAINS(studio.errors(), "must end in .png, .jpg, .webp, .ora or .psd");
  }

  /// One file holds a band for each mode, and one for a stack with groups, since Krita is slow to
  /// start.
  void krita_renders_the_same_picture() {
    if (QStandardPaths::findExecutable("krita").isEmpty()) QSKIP("Krita is not installed.");
    constexpr int kBand = 64;
    const auto modes = static_cast<int>(blend_modes().size());
    Artwork artwork = layered_artwork();
    const QPoint below = artwork.frame.bottomLeft() + QPoint(0, 1);
    for (int mode = 0; mode < modes; ++mode) {
      const QPoint corner = below + QPoint(0, kBand * mode);
      const Layer under{.pixels = TiledImage(colour_ramps({300, kBand}, 3), corner)};
      const Layer over{.pixels = TiledImage(colour_ramps({300, kBand}, 7, 0).mirrored(), corner),
                       .blend = static_cast<BlendMode>(mode)};
      artwork.layers.push_back({.is_group = true, .children = {under, over}});
    }
    artwork.frame.adjust(0, 0, 0, kBand * modes);
    const QString path = folder_.filePath("modes.ora");
    write_openraster(path.toStdString(), artwork);
    QCOMPARE(QProcess::execute("env", {"QT_QPA_PLATFORM=xcb", "xvfb-run", "-a", "krita", path,
                                       "--export", "--export-filename", path + ".png"}),
             0);
    const QImage theirs(path + ".png");
    const QImage ours = artwork.picture();
    QStringList faults;
    for (int mode = -1; mode < modes; ++mode) {
      const QRect band =
          mode < 0 ? QRect(0, 0, 300, 200) : QRect(0, 200 + kBand * mode, 300, kBand);
      if (const int levels = levels_between(theirs.copy(band), ours.copy(band)); levels > 1)
        faults.append(
            QString("%1: %2").arg(mode < 0 ? "groups" : blend_modes()[mode].title).arg(levels));
    }
    QCOMPARE(faults.join(", "), "");
  }
};

const Registered<LayerFilesTest> layer_files_suite;

}  // namespace
}  // namespace overpaint

#include "layer_files_test.moc"
