#include "pages/graphs/verify_panel.h"

#include <QGridLayout>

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

/// Loading and encoding are left out, because their results may be cached.
double painting_seconds(const reply::Stages& stages) {
  return seconds_of(stages, "denoise") + seconds_of(stages, "decode");
}

}  // namespace

VerifyPanel::VerifyPanel(Session& session, JobReport& report)
    : session_(session),
      report_(report),
      verify_(button("verify", tr("Verify"),
                     tr("Paint with the Paint page's settings, eagerly and compiled"),
                     [this] { verify(); })),
      verdict_(muted_paragraph("verdict")),
      eager_(new PictureView("eager_picture", tr("Op by op, on plain LibTorch"))),
      compiled_(new PictureView("compiled_picture", tr("The compiled graphs"))),
      difference_(new PictureView("difference_picture", tr("Where the two differ"))) {
  verdict_->setText(tr("Check that the compiled graphs paint what the plain path paints."));
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addLayout(row_of({verify_, {verdict_, 1}}), 0, 0, 1, 3);
  const QStringList titles{tr("Eager"), tr("Compiled"), tr("Difference × %1").arg(kDifferenceGain)};
  for (int column = 0; PictureView * view : {eager_, compiled_, difference_}) {
    grid->addWidget(heading(titles[column]), 1, column);
    grid->addWidget(view, 2, column);
    grid->setColumnStretch(column++, 1);
  }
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
  in_background(
      this, [=] { return compare_pictures(*eager.attachments.at(0), *compiled.attachments.at(0)); },
      [=, this](const Comparison& result) {
        eager_->set_picture(result.eager);
        compiled_->set_picture(result.compiled);
        difference_->set_picture(result.difference);
        verdict_->setText(
            tr("Mean difference %L1, largest %L2, on a scale of 0 to 1. Eager took %L3 s and "
               "compiled %L4 s, a speed-up of %L5×.")
                .arg(result.mean, 0, 'f', 4)
                .arg(result.largest, 0, 'f', 3)
                .arg(slow, 0, 'f', 2)
                .arg(fast, 0, 'f', 2)
                .arg(slow / fast, 0, 'f', 1));
      },
      [this](const QString& cause) { report_.errors->say(cause); });
}

}  // namespace overpaint
