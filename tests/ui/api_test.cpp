#include <QCheckBox>
#include <QLabel>
#include <QNetworkAccessManager>
#include <QNetworkProxy>
#include <QNetworkReply>
#include <QSpinBox>
#include <QTcpServer>

#include "ui/studio.h"

namespace overpaint {
namespace {

class ApiTest : public QObject {
  Q_OBJECT

  QNetworkAccessManager network_;

  /// Switches the server on, and returns its address.
  static QString serve(const Studio& studio, int port = 0) {
    studio.find<QSpinBox>("api_port")->setValue(port);
    studio.find<QCheckBox>("serve_api")->click();
    return studio.find<QLabel>("api_address")->text();
  }

  QNetworkReply* paint(const QString& address, int steps) {
    QNetworkRequest request(address + "/sdapi/v1/txt2img");
    request.setHeader(QNetworkRequest::ContentTypeHeader, "application/json");
    const Json body{
        {"prompt", "a red lake"}, {"width", 64}, {"height", 64}, {"steps", steps}, {"seed", 7}};
    return network_.post(request, QByteArray::fromStdString(body.dump()));
  }

  static int status_of(QNetworkReply* reply) {
    if (!QTest::qWaitFor([&] { return reply->isFinished(); }, kPatience)) return 0;
    return reply->attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
  }

 private Q_SLOTS:
  void init() {
    forget_everything();
    network_.setProxy(QNetworkProxy::NoProxy);
  }

  void a_clients_picture_is_in_the_queue_and_the_gallery() {
    Studio studio;
    QVERIFY(studio.settle());
    Session& session = studio.window.session();
    QCOMPARE(session.api.url(), "");
    QNetworkReply* reply = paint(serve(studio), 2);
    QCOMPARE(status_of(reply), 200);
    const std::string text = Json::parse(reply->readAll().toStdString())["images"][0];
    QCOMPARE(session.queue.jobs().size(), 1);
    QCOMPARE(session.queue.jobs()[0].state, JobState::Done);
    QTRY_COMPARE_WITH_TIMEOUT(session.gallery.search("red lake seed:7", false).ids.size(), 1,
                              kPatience);
    const GalleryEntry entry =
        session.gallery.find(session.gallery.search("", false).ids[0]).value();
    QCOMPARE(QImage(text_of(entry.file.string())),
             QImage::fromData(QByteArray::fromBase64(QByteArray::fromStdString(text))));
  }

  void the_queue_cancels_a_clients_job_and_the_switch_ends_one() {
    Studio studio;
    QVERIFY(studio.settle());
    Queue& queue = studio.window.session().queue;
    const QString address = serve(studio);
    QNetworkReply* reply = paint(address, 999);
    QTRY_COMPARE_WITH_TIMEOUT(queue.jobs().size(), 1, kPatience);
    queue.cancel(queue.jobs()[0].id);
    QCOMPARE(status_of(reply), 200);
    QVERIFY(Json::parse(reply->readAll().toStdString())["images"].empty());

    reply = paint(address, 999);
    QTRY_COMPARE_WITH_TIMEOUT(queue.jobs().size(), 2, kPatience);
    studio.find<QCheckBox>("serve_api")->click();
    QCOMPARE(status_of(reply), 503);
    QTRY_COMPARE_WITH_TIMEOUT(queue.jobs()[1].state, JobState::Cancelled, kPatience);
  }

  void the_switch_is_remembered() {
    {
      Studio first;
      QVERIFY(serve(first).startsWith("http://127.0.0.1:"));
    }
    Studio second;
    QVERIFY(second.window.session().api.url().startsWith("http://127.0.0.1:"));
  }

  void a_taken_port_is_reported() {
    QTcpServer other;
    QVERIFY(other.listen(QHostAddress::LocalHost));
    const Studio studio;
    QCOMPARE(serve(studio, other.serverPort()), "Not running");
  }
};

const Registered<ApiTest> api_suite;

}  // namespace
}  // namespace overpaint

#include "api_test.moc"
