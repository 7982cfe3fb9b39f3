#include <QComboBox>
#include <QMenu>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QTcpServer>
#include <QTcpSocket>
#include <QTemporaryDir>

#include "base/files.h"
#include "base/system.h"
#include "pages/models/memory_bar.h"
#include "ui/studio.h"

namespace overpaint {
namespace {

/// A LoRA on one cross-attention of the built-in model, or of one with wider text states.
void write_lora(const QString& path, int context_width) {
  const std::string layer = "lora_unet_mid_block_attentions_0_transformer_blocks_0_attn2_to_k";
  const int up_bytes = 128 * 4;
  const std::vector<float> values(128 + context_width, 0.5F);
  const std::string header =
      json_text({{layer + ".lora_up.weight",
                  {{"dtype", "F32"}, {"shape", {128, 1}}, {"data_offsets", {0, up_bytes}}}},
                 {layer + ".lora_down.weight",
                  {{"dtype", "F32"},
                   {"shape", {1, context_width}},
                   {"data_offsets", {up_bytes, 4 * values.size()}}}}});
  const uint64_t length = header.size();
  write_file(path.toStdString(),
             std::string(reinterpret_cast<const char*>(&length), 8) + header +
                 std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size()));
}

int64_t part_bytes(const Studio& studio, const char* name, const QString& title) {
  const auto* bar = studio.find<MemoryBar>(name);
  for (const MemoryBar::Part& part : bar->parts() + bar->shares()) {
    if (part.name == title) return part.bytes;
  }
  return -1;
}

/// Joins a label of each component's row, as in "first|second".
QString of_components(const Studio& studio, const QString& label) {
  QStringList texts;
  for (const QLabel* each :
       studio.find<QWidget>("components")->findChildren<QLabel*>(QRegularExpression('^' + label)))
    texts.append(each->text());
  return texts.join('|');
}

/// Serves one file as the hub would. Its first answer stops halfway, and waits there.
class StallingHub : public QTcpServer {
 public:
  explicit StallingHub(const QByteArray& file) {
    listen(QHostAddress::LocalHost);
    connect(this, &QTcpServer::newConnection, this, [=, this] {
      QTcpSocket* client = nextPendingConnection();
      connect(client, &QTcpSocket::readyRead, client, [=, this] { answer(*client, file); });
    });
  }

  /// The first byte that each download asked for.
  QList<qsizetype> starts;

 private:
  void answer(QTcpSocket& client, const QByteArray& file) {
    const QString request = client.readAll();
    const qsizetype start =
        QRegularExpression("bytes=(\\d+)").match(request).captured(1).toLongLong();
    client.write(
        QString("HTTP/1.1 %1 OK\r\nX-Repo-Commit: %2\r\nETag: \"%3\"\r\nContent-Length: %4\r\n\r\n")
            .arg(start > 0 ? "206" : "200", QString(40, 'a'),
                 text_of(sha256_text(file.toStdString())), QString::number(file.size() - start))
            .toUtf8());
    if (!request.startsWith("GET")) return;
    client.write(starts.isEmpty() ? file.first(file.size() / 2) : file.sliced(start));
    starts.append(start);
  }
};

class ModelsPageTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

 private Q_SLOTS:
  void initTestCase() {
    write_lora(folder_.filePath("ink.safetensors"), 32);
    write_lora(folder_.filePath("for <b>sdxl.safetensors"), 2048);
    write_file(folder_.filePath("ink.json").toStdString(),
               R"({"activation text": "wet ink", "preferred weight": 0.7})");
    write_file(folder_.filePath("cut.ckpt").toStdString(), "PK\3\4");
    QImage preview(64, 96, QImage::Format_RGB32);
    preview.fill(Qt::red);
    QVERIFY(preview.save(folder_.filePath("ink.preview.png")));
    fs::create_directory_symlink(resource_folder() / "starter",
                                 folder_.filePath("hills").toStdString());
  }

  void init() { forget_everything(); }

  void components_load_on_demand_and_by_hand() {
    const Studio studio(own_engine());
    QVERIFY(studio.settle());
    QTRY_COMPARE(of_components(studio, "state"), "Not loaded|Not loaded|Not loaded|Not loaded");
    QVERIFY(studio.act("new_text"));
    studio.type("steps", "2");
    studio.press("generate");
    QVERIFY(studio.settle());
    studio.show_page("models");
    QTRY_COMPARE(of_components(studio, "state"),
                 "In main memory|In main memory|Not loaded|In main memory");
    VERIFY_CONTAINS(of_components(studio, "facts"), "A job needed it");

    QVERIFY(!studio.find<QWidget>("gpu_bar")->isVisible());
    QVERIFY(part_bytes(studio, "host_bar", "UNet") > 5'000'000);

    auto* bar = studio.find<MemoryBar>("host_bar");
    for (int part = 0; part < bar->parts().size(); ++part)
      QVERIFY(bar->place_of(part).width() > 20);
    QTest::mouseClick(bar, Qt::LeftButton, {}, bar->place_of(1).center());
    Studio::pick(*studio.find<QMenu>("component_menu"), "Pin");
    studio.press("unload_all");
    QTRY_COMPARE(of_components(studio, "state"), "Not loaded|In main memory|Not loaded|Not loaded");
    QCOMPARE(studio.find<QPushButton>("pin_unet")->text(), "Unpin");
    studio.press("load_vae_encoder");
    QTRY_COMPARE(of_components(studio, "state"),
                 "Not loaded|In main memory|In main memory|Not loaded");
    studio.type("idle_unload", "1\n");
    QTRY_COMPARE(of_components(studio, "state"), "Not loaded|In main memory|Not loaded|Not loaded");
    VERIFY_CONTAINS(of_components(studio, "facts"), "Unused for 1 s");
    QCOMPARE(studio.preferences.engine_settings().idle_unload, 1);
  }

  void a_gpu_shows_whose_memory_it_holds() {
    const Studio studio(
        {QString::fromStdString(executable_folder() / "overpaint-simulated"), "engine"});
    QVERIFY(studio.settle());
    studio.show_page("models");
    studio.press("load_all");
    QTRY_COMPARE(of_components(studio, "state"), "On the GPU|On the GPU|On the GPU|On the GPU");
    VERIFY_CONTAINS(of_components(studio, "facts"),
                    QRegularExpression("in fp16.*in fp16.*in bf16.*in bf16"));
    QVERIFY(studio.find<QWidget>("gpu_bar")->isVisible());

    const int64_t unet = part_bytes(studio, "gpu_bar", "UNet");
    const int64_t free = part_bytes(studio, "gpu_bar", "Free");
    QVERIFY(unet > 5'000'000);
    QCOMPARE(part_bytes(studio, "gpu_bar", "Other programs"), 1'000'000'000);

    studio.press("unload_unet");
    QTRY_COMPARE(of_components(studio, "state"), "On the GPU|In main memory|On the GPU|On the GPU");
    QCOMPARE(part_bytes(studio, "gpu_bar", "Free"), free + unet);
    QCOMPARE(part_bytes(studio, "host_bar", "UNet"), unet);
    studio.press("unload_unet");
    QTRY_COMPARE(of_components(studio, "state"), "On the GPU|Not loaded|On the GPU|On the GPU");

    studio.type("memory_limit", "0.01\n");
    studio.press("load_unet");
    QTRY_VERIFY(of_components(studio, "facts").contains("Made room for the UNet"));
  }

  void a_component_that_does_not_fit_is_quantised() {
    const Studio studio(own_engine());
    QVERIFY(studio.hurry_with_small_pictures());
    studio.show_page("models");
    QTRY_VERIFY(of_components(studio, "facts").contains("|Stored as F16, 8 MB"));
    const Banner* offer = studio.find<Banner>("quantise_offer");
    QVERIFY(!offer->isVisible());
    QVERIFY(studio.find<QWidget>("quantise_vae_decoder")->isHidden());

    studio.type("memory_limit", "0.01\n");
    QTRY_VERIFY(offer->text().contains("The UNet is too large"));
    QVERIFY(studio.act("quantise_to_fit"));
    VERIFY_CONTAINS(studio.find<Banner>("models_notices")->text(), "one step differs by");
    studio.type("memory_limit", "0\n");

    QVERIFY(studio.act("quantise_unet_q8_0"));
    QCOMPARE(studio.find<Banner>("models_errors")->text(), "");
    QCOMPARE(studio.text("overlays"), "Using starter-Q8_0.gguf");
    QTRY_VERIFY(of_components(studio, "facts").contains("Stored as F16, 6 MB"));
    QVERIFY(studio.act("generate"));
    QVERIFY(studio.result_settings().overlays.value().at(0).ends_with("starter-Q8_0.gguf"));

    QVERIFY(studio.act("use_original"));
    QVERIFY(!studio.find<QLabel>("overlays")->isVisible());
    QVERIFY(!studio.preferences.model_settings("starter").overlays);
  }

  void a_folder_is_added_searched_used_and_removed() {
    const Studio studio(own_engine());
    QVERIFY(studio.settle());
    studio.press("own_folder");
    studio.answer_dialog(folder_.path());
    QVERIFY(studio.settle());
    QCOMPARE(studio.column("library", 0), "cut|for <b>sdxl|hills|ink|starter");
    QCOMPARE(studio.column("library", 1), "Not usable|LoRA|Checkpoint|LoRA|Checkpoint");
    studio.choose_row("library", "cut");
    VERIFY_CONTAINS(studio.find<QLabel>("details")->text(), "did not finish");
    QVERIFY(!studio.can_press("use"));

    studio.type("search", "WET");
    QCOMPARE(studio.column("library", 0), "ink");
    studio.choose_row("library", "ink");
    VERIFY_CONTAINS(studio.find<QLabel>("details")->text(), "Trigger words: wet ink");
    QTRY_VERIFY(!studio.find<QLabel>("preview")->pixmap().isNull());
    studio.type("search", "");
    studio.choose_row("library", "hills");
    studio.press("use");
    QVERIFY(studio.settle());
    QCOMPARE(studio.preferences.model(), folder_.filePath("hills"));

    studio.press("rescan");
    QVERIFY(studio.settle());
    studio.find<QPushButton>("remove_folder")->menu()->actions().front()->trigger();
    QVERIFY(studio.settle());
    QCOMPARE(studio.column("library", 0), "starter");
    const QModelIndex starter = studio.find<QTreeView>("library")->model()->index(0, 0);
    VERIFY_CONTAINS(starter.data(Qt::AccessibleDescriptionRole).toString(),
                    QRegularExpression("Built in.*14 MB.*MIT.*Fits"));
    QTRY_VERIFY(!starter.data(Qt::DecorationRole).value<QImage>().isNull());
    QVERIFY(QFile::exists(folder_.filePath("ink.safetensors")));
  }

  void paints_model_list_follows_the_library() {
    const Studio studio(own_engine());
    QVERIFY(studio.settle());
    QVERIFY(studio.act_on_file("add_folder", folder_.path()));
    auto* models = studio.find<QComboBox>("model");
    QCOMPARE(models->currentText(), "starter");
    QCOMPARE(models->findText(folder_.path(), Qt::MatchStartsWith), 0);
    QCOMPARE(models->findText(folder_.filePath("ink"), Qt::MatchStartsWith), -1);
    QWheelEvent wheel({}, {}, {}, {0, 120}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(models, &wheel);
    QCOMPARE(models->currentText(), "starter");
    VERIFY_CONTAINS(models->itemData(0).toString(), "hills (");
    studio.choose("model", models->itemText(0));
    QVERIFY(studio.settle());
    QCOMPARE(studio.preferences.model(), folder_.filePath("hills"));
  }

  void the_picker_offers_only_loras_that_fit() {
    const Studio studio(own_engine());
    studio.press("add_folder");
    studio.answer_dialog(folder_.path());
    QVERIFY(studio.hurry_with_small_pictures());
    studio.type("seed", "1");
    studio.press("generate");
    QVERIFY(studio.settle());
    const QImage plain = studio.picture("result");

    studio.press("add_lora");
    auto* offered = studio.find<QDialog>("picker")->findChild<QTreeView*>();
    QCOMPARE(offered->model()->rowCount(), 1);
    offered->setCurrentIndex(offered->model()->index(0, 0));
    studio.press("pick");
    QVERIFY(
        studio.find<QPlainTextEdit>("prompt")->toPlainText().endsWith(", <lora:ink:0.7> wet ink"));
    studio.press("generate");
    QVERIFY(studio.settle());
    QCOMPARE(studio.errors(), "");
    QVERIFY(studio.picture("result") != plain);

    auto* prompt = studio.find<QPlainTextEdit>("prompt");
    prompt->setPlainText("hills <lora:ink:0.4>");
    QCOMPARE(studio.find<QWidget>("lora_1_weight")->property("value"), 0.4);
    studio.type("lora_1_weight", "1.25");
    VERIFY_CONTAINS(studio.text("lora_1_triggers"), ">wet ink<");
    Q_EMIT studio.find<QLabel>("lora_1_triggers")->linkActivated("wet%20ink");
    QCOMPARE(prompt->toPlainText(), "hills <lora:ink:1.25>, wet ink");
    studio.press("lora_1_remove");
    QCOMPARE(prompt->toPlainText(), "hills , wet ink");
  }

  void what_was_detected_can_be_overridden() {
    const auto choose = [](const Studio& studio, const char* name, int index) {
      studio.find<QComboBox>(name)->setCurrentIndex(index);
      Q_EMIT studio.find<QComboBox>(name)->activated(index);
      return studio.settle();
    };
    const QString vae = folder_.filePath("vae");
    fs::create_directory_symlink(resource_folder() / "starter/vae", vae.toStdString());
    {
      const Studio studio;
      QVERIFY(studio.settle());
      QCOMPARE(studio.find<QLabel>("prediction_finding")->text(),
               "v with zero SNR, by its scheduler's configuration");
      QVERIFY(choose(studio, "model_prediction", 1));
      QVERIFY(choose(studio, "model_family", 3));
      VERIFY_CONTAINS(studio.find<Banner>("models_errors")->text(), "cannot be run as SDXL");
      QCOMPARE(studio.find<QComboBox>("model_family")->currentIndex(), 0);
      studio.type("model_vae", vae + "\n");
      QVERIFY(studio.settle());
      QCOMPARE(studio.find<QLabel>("prediction_finding")->text(), "epsilon, by your choice");
      studio.type("steps", "2");
      QVERIFY(studio.act("generate"));
      QCOMPARE(studio.result_settings().vae, vae.toStdString());
      QCOMPARE(studio.result_settings().prediction, "epsilon");
    }
    fs::remove(vae.toStdString());
    const Studio studio;
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.errors(), "is not a VAE");
    studio.press("forget_choices");
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.find<QLabel>("prediction_finding")->text(), "scheduler");
  }

  void a_download_is_paused_and_resumed() {
    write_lora(folder_.filePath("large.weights"), 1'000'000);
    StallingHub hub(QByteArray::fromStdString(
        read_file(folder_.filePath("large.weights").toStdString(), 10 * kMebibyte)));
    const Studio studio({"env", "HF_HUB_OFFLINE=0",
                         QString("HF_ENDPOINT=http://127.0.0.1:%1").arg(hub.serverPort()),
                         program("overpaint"), "engine"});
    QVERIFY(studio.settle() && studio.act("another_model"));
    const QString name = "test/model/large.safetensors";
    studio.type("hub_name", name + '\n');
    QTRY_VERIFY_WITH_TIMEOUT(studio.find<QProgressBar>("progress_" + name)->value() > 0, kPatience);
    QVERIFY(studio.act("get_" + name));
    VERIFY_CONTAINS(studio.text("facts_" + name), "Paused");
    QVERIFY(studio.act("get_" + name));
    QCOMPARE(studio.find<Banner>("models_errors")->text(), "");
    QCOMPARE(studio.find<QPushButton>("get_" + name)->text(), "Installed");
    QCOMPARE(studio.find<Banner>("models_notices")->property("tone"), "success");
    QVERIFY(hub.starts.size() == 2 && hub.starts.back() > 0);
  }

  void the_catalogue_gives_size_licence_and_fit() {
    const Studio studio;
    QVERIFY(studio.settle() && studio.act("another_model"));
    const auto* facts = studio.find<QLabel>("facts_stable-diffusion-v1-5/stable-diffusion-v1-5");
    QVERIFY(facts->isVisible());
    VERIFY_CONTAINS(facts->text(), QRegularExpression("2.1 GB.*OpenRAIL-M.*Fits"));
  }

  void an_update_needs_the_hub() {
    const Studio studio;
    QVERIFY(studio.settle());
    studio.type("hub_name", "test/model");
    QVERIFY(studio.act("update_model"));
    VERIFY_CONTAINS(studio.find<Banner>("models_errors")->text(), "cannot be updated");
  }

  void a_gated_download_shows_the_reason() {
    QTcpServer hub;
    QVERIFY(hub.listen(QHostAddress::LocalHost));
    connect(&hub, &QTcpServer::newConnection, this, [&] {
      QTcpSocket* client = hub.nextPendingConnection();
      connect(client, &QTcpSocket::readyRead, client, [client] {
        client->readAll();
        client->write(
            "HTTP/1.1 403 Forbidden\r\nX-Error-Code: GatedRepo\r\n"
            "X-Error-Message: Your request awaits a review\r\nContent-Length: 0\r\n\r\n");
      });
    });
    const Studio studio({"env", "HF_HUB_OFFLINE=0",
                         QString("HF_ENDPOINT=http://127.0.0.1:%1").arg(hub.serverPort()),
                         QString::fromStdString(executable_folder() / "overpaint"), "engine"});
    QVERIFY(studio.settle());
    studio.type("hub_name", "test/gated");
    studio.press("pull");
    QVERIFY(studio.settle());
    VERIFY_CONTAINS(studio.find<Banner>("models_errors")->text(),
                    "is gated (\"Your request awaits a review\")");
  }
};

const Registered<ModelsPageTest> models_page_suite;

}  // namespace
}  // namespace overpaint

#include "models_page_test.moc"
