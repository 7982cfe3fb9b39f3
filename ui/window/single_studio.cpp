#include "window/single_studio.h"

#include <QDeadlineTimer>
#include <QFileInfo>
#include <QLocalSocket>
#include <QStandardPaths>
#include <QThread>

#include "base/files.h"
#include "base/strings.h"
#include "state/text.h"

namespace overpaint {
namespace {

QString socket_path() {
  return QStandardPaths::writableLocation(QStandardPaths::RuntimeLocation) + "/overpaint-" +
         text_of(sha256_text(data_folder().string())).left(12);
}

bool is_studio_listening() {
  QLocalSocket socket;
  socket.connectToServer(socket_path());
  return socket.waitForConnected(1000);
}

}  // namespace

SingleStudio::SingleStudio() : lock_(text_of((data_folder() / "studio.lock").string())) {
  make_folder(data_folder());
  // A lock is stale when its process is gone, however old it is.
  lock_.setStaleLockTime(0);
  // A lock from another machine is removed unless its owner still holds the file's flock.
  const bool is_locked = lock_.tryLock(0) || (lock_.removeStaleLockFile() && lock_.tryLock(0));
  if (!is_locked && lock_.error() == QLockFile::LockFailedError) return;
  // On a full disk no lock can be written, and only the socket reveals another studio.
  if (is_studio_listening()) return;
  is_first_ = true;
  QLocalServer::removeServer(socket_path());
  server_.setSocketOptions(QLocalServer::UserAccessOption);
  server_.listen(socket_path());
  connect(&server_, &QLocalServer::newConnection, this, [this] {
    QLocalSocket* other = server_.nextPendingConnection();
    connect(other, &QLocalSocket::disconnected, this, [this, other] {
      Q_EMIT summoned(QString::fromUtf8(other->readAll()));
      other->deleteLater();
    });
  });
}

bool SingleStudio::hand_over(const QString& path) {
  QLocalSocket socket;
  // The first studio may have its lock and not be listening yet.
  for (const QDeadlineTimer deadline(3000); !deadline.hasExpired(); QThread::msleep(50)) {
    socket.connectToServer(socket_path());
    if (!socket.waitForConnected(1000)) continue;
    socket.write(path.isEmpty() ? QByteArray() : QFileInfo(path).absoluteFilePath().toUtf8());
    return path.isEmpty() || socket.waitForBytesWritten(3000);
  }
  return false;
}

}  // namespace overpaint
