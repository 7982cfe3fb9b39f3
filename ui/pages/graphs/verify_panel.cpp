#include "pages/graphs/verify_panel.h"

#include <QGridLayout>
#include <QUrl>

#include "base/errors.h"
#include "state/background.h"
#include "state/session.h"
#include "widgets/job_report.h"
#include "widgets/parts.h"
#include "widgets/picture_view.h"

namespace overpaint {
namespace {

constexpr int kDifferenceGain = 16;

struct Comparison {
  QImage eager;
  QImage compiled;
  QImage difference;
  /// The differences are on a scale of 0 to 1.
  double mean = 0;
  double largest = 0;
};

Comparison compare_pictures(const std::string& eager, const std::string& compiled) {
  const auto decode = [](const std::string& png) {
    return QImage::fromData(QByteArrayView(png), "png").convertToFormat(QImage::Format_RGB888);
  };
  Comparison result{decode(eager), decode(compiled), {}};
  result.difference = result.eager.copy();
  const int row_bytes = 3 * result.eager.width();
  for (int row = 0; row < result.eager.height(); ++row) {
    const uchar* other = result.compiled.constScanLine(row);
    for (uchar& value : std::span(result.difference.scanLine(row), row_bytes)) {
      const int distance = std::abs(value - *other++);
      value = std::min(255, distance * kDifferenceGain);
      result.mean += distance / 255.0 / row_bytes / result.eager.height();
      result.largest = std::max(result.largest, distance / 255.0);
    }
  }
  return result;
}

QString gain_key(const Request& settings) {
  return "compiling_gain/" + QUrl::toPercentEncoding(text_of(settings.model.value_or("")));
}

/// Loading and encoding are left out, because their results may be cached.
double painting_seconds(const reply::Stages& stages) {
  return seconds_of(stages, "denoise") + seconds_of(stages, "decode");
}

}  // namespace

VerifyPanel::VerifyPanel(Session& session, JobReport& report)
    : session_(session),
      report_(report),
      verify_(button("verify", tr("Measure and compare"),
                     tr("Paint with the Paint page's settings twice: op by op, and compiled"),
                     [this] { verify(); })),
      verdict_(muted_paragraph("verdict")),
      eager_(new PictureView("eager_picture", tr("Op by op, on plain LibTorch"))),
      compiled_(new PictureView("compiled_picture", tr("The compiled graphs"))),
      difference_(new PictureView("difference_picture", tr("Where the two differ"))) {
  auto* grid = new QGridLayout;
  const QStringList titles{tr("Op by op"), tr("Compiled"),
                           tr("Difference × %1").arg(kDifferenceGain)};
  for (int column = 0; PictureView * view : {eager_, compiled_, difference_}) {
    grid->addWidget(new QLabel(titles[column]), 0, column);
    grid->addWidget(view, 1, column);
    grid->setColumnStretch(column++, 1);
  }
  pictures_ = install_layout(new QWidget, grid);
  install_layout(this, column_of({heading(tr("What compiling gains")),
                                  verdict_,
                                  row_of({verify_, nullptr}),
                                  {pictures_, 1},
                                  nullptr}));
  pictures_->hide();
  connect(&session, &Session::described, this, &VerifyPanel::show_gain);
}

void VerifyPanel::show_gain() {
  const double gain = session_.preferences.number(gain_key(session_.settings()), 0);
  pictures_->hide();
  verdict_->setText(
      gain > 0 ? tr("When it was last measured here, this model painted %L1 times as fast compiled "
                    "as op by op.")
                     .arg(gain, 0, 'f', 1)
               : tr("A compiled graph fuses ops, reuses its memory and runs Overpaint's own "
                    "kernels. Measure how much faster that is with your model and settings."));
}

void VerifyPanel::verify() try {
  in_background(
      this,
      [artwork = session_.artwork(), request = session_.picture_request()] {
        return artwork.attached_to(request);
      },
      [this](const Request& request) { paint_both(request); },
      [this](const QString& cause) { report_.errors->say(cause); });
} catch (const InputError& error) {
  report_.errors->say(error.what());
}

void VerifyPanel::paint_both(Request request) {
  draw_seeds(request);
  request.count = request.batch = std::nullopt;
  request.eager = true;
  const auto eager = std::make_shared<std::optional<reply::Generation>>();
  report_.follow(session_.engine.submit(jobs::kGenerate, request, this,
                                        [eager](const auto& result) { *eager = result; }));
  request.eager = false;
  const auto compare_both = [this, eager](const reply::Generation& compiled) {
    if (*eager) compare(**eager, compiled);
  };
  Job* second =
      report_.follow(session_.engine.submit(jobs::kGenerate, request, this, compare_both));
  verify_->setEnabled(false);
  connect(second, &Job::ended, this, [this] { verify_->setEnabled(true); });
}

void VerifyPanel::compare(const reply::Generation& eager, const reply::Generation& compiled) {
  const double slow = painting_seconds(eager.stages);
  const double fast = painting_seconds(compiled.stages);
  const QString key = gain_key(compiled.settings);
  in_background(
      this, [=] { return compare_pictures(*eager.attachments.at(0), *compiled.attachments.at(0)); },
      [=, this](const Comparison& result) {
        eager_->set_picture(result.eager);
        compiled_->set_picture(result.compiled);
        difference_->set_picture(result.difference);
        pictures_->show();
        session_.preferences.set_number(key, slow / fast);
        verdict_->setText(tr("Compiled is %L1 times as fast: %L2 s against %L3 s. The pictures "
                             "differ by %L4 on average and by %L5 at most, on a scale of 0 to 1.")
                              .arg(slow / fast, 0, 'f', 1)
                              .arg(fast, 0, 'f', 2)
                              .arg(slow, 0, 'f', 2)
                              .arg(result.mean, 0, 'f', 4)
                              .arg(result.largest, 0, 'f', 3));
      },
      [this](const QString& cause) { report_.errors->say(cause); });
}

}  // namespace overpaint
