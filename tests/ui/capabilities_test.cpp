// The controls follow what the engine says of a model, whatever its family.
#include <QListView>
#include <QStackedWidget>

#include "ui/studio.h"

namespace overpaint {
namespace {

/// Describes the built-in model as if it had no prompt, guidance or VAE, and returns its real
/// description.
reply::Description describe_as_pixel_model(Studio& studio) {
  const reply::Description real = studio.window.session().description().value();
  reply::Description pixels{.name = real.name, .native_side = 32, .size_step = 16};
  pixels.defaults.steps = 2;
  pixels.settings = {"model", "image",   "strength", "steps", "seed",      "size",
                     "count", "sampler", "device",   "dtype", "prediction"};
  studio.window.session().set_description(pixels);
  return real;
}

/// Lists those of the named widgets that are shown, or would be with their page and fold open.
QString shown_among(const Studio& studio, const QStringList& names) {
  QStringList shown;
  for (const QString& name : names) {
    const auto* widget = studio.find<QWidget>(name);
    const QWidget* parent = widget->parentWidget();
    const bool is_on_page = qobject_cast<QStackedWidget*>(parent->parentWidget()) != nullptr;
    if (!widget->isHidden() && (is_on_page || !parent->isHidden())) shown.append(name);
  }
  return shown.join(' ');
}

class CapabilitiesTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void init() { forget_everything(); }

  void paint_hides_what_does_not_apply_and_keeps_its_values() {
    Studio studio;
    QVERIFY(studio.settle());
    studio.type("prompt", "snow");
    studio.type("guidance", "6");
    studio.type("noise-level", "30");
    studio.type("vae-tile", "wrong");
    studio.choose("usual_vae-dtype", "fp32");
    QVERIFY(studio.settle());
    const QString typed = studio.settings();
    const QStringList names{"prompt",           "negative",      "tokens",      "add_lora",
                            "presets",          "reading_fold",  "guidance",    "steps",
                            "mask_fold",        "sampling_fold", "noise-level", "model_vae",
                            "model_prediction", "graph_tokens",  "graph_vae",   "batch_prompt-file",
                            "batch_output"};
    const reply::Description real = describe_as_pixel_model(studio);
    QCOMPARE(shown_among(studio, names),
             "presets steps sampling_fold noise-level model_prediction batch_output");
    for (const QLabel* label : studio.find<Controls>()->findChildren<QLabel*>())
      QVERIFY(!label->isVisible() || label->text() != "Guidance");
    QCOMPARE(studio.find<QAbstractButton>("engine_fold")->text(), "Engine");
    QCOMPARE(studio.text("remarks"), "");
    QCOMPARE(text_of(json_text(settings_to_json(studio.window.session().picture_request()))),
             R"({"model":"starter"})");

    VERIFY_CONTAINS(studio.text("forecast"), "2 steps");
    studio.choose("size", "16:9");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.picture("result").size(), QSize(48, 32));
    QVERIFY(studio.result_settings().prompt != "snow" && studio.result_settings().guidance != 6);

    studio.choose("size", "Auto");
    studio.window.session().set_description(real);
    QCOMPARE(shown_among(studio, names), names.join(' '));
    QCOMPARE(studio.settings(), typed);
  }

  void a_model_without_a_prompt_or_a_vae_paints() {
    const QTemporaryDir model;
    QCOMPARE(QProcess::execute(OVERPAINT_PYTHON, {"-c", R"(
import sys
from diffusers import DDPMPipeline, DDPMScheduler, UNet2DModel
unet = UNet2DModel(16, block_out_channels=(32,) * 4, layers_per_block=1)
DDPMPipeline(unet, DDPMScheduler()).save_pretrained(sys.argv[1])
)",
                                                  model.path()}),
             0);
    Studio studio;
    QVERIFY(studio.hurry());
    studio.type("prompt", "snow");
    studio.type("model", model.path() + '\n');
    QVERIFY(studio.settle());
    QCOMPARE(shown_among(studio, {"prompt", "guidance", "add_lora", "model_vae", "steps"}),
             "steps");
    QVERIFY(studio.act("generate"));
    QCOMPARE(studio.errors(), "");
    QCOMPARE(studio.picture("result").size(), QSize(16, 16));
  }

  void nothing_is_dropped_for_a_model_that_is_still_to_be_described() {
    Studio studio;
    QVERIFY(studio.settle());
    describe_as_pixel_model(studio);
    studio.find<QComboBox>("model")->setEditText("another");
    QVERIFY(studio.window.session().picture_request().prompt.has_value());
  }

  void a_sweep_offers_only_what_applies() {
    Studio studio;
    QVERIFY(studio.settle());
    studio.show_page("batch");
    studio.choose("axis_1", "guidance");
    studio.type("values_1", "1 2 3");
    studio.choose("axis_2", "steps");
    studio.type("values_2", "1 2");
    const reply::Description real = describe_as_pixel_model(studio);
    QTRY_COMPARE(studio.text("batch_count"), "2 pictures");
    const auto* axes = studio.find<QComboBox>("axis_3");
    const auto* list = qobject_cast<QListView*>(axes->view());
    QVERIFY(list->isRowHidden(axes->findText("Guidance")) &&
            !list->isRowHidden(axes->findText("Steps")));
    studio.window.session().set_description(real);
    QTRY_COMPARE(studio.text("batch_count"), "6 pictures");
  }
};

const Registered<CapabilitiesTest> capabilities_suite;

}  // namespace
}  // namespace overpaint

#include "capabilities_test.moc"
