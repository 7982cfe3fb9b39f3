#include "suites.h"

#include <QTemporaryDir>
#include <csignal>

#ifdef QT_WIDGETS_LIB
#include <QApplication>
using Application = QApplication;
#else
using Application = QCoreApplication;
#endif

std::vector<overpaint::SuiteMaker>& overpaint::suites() {
  static std::vector<SuiteMaker> all;
  return all;
}

/// With a suite's name as the first argument, runs that suite alone and passes the rest to Qt Test.
int main(int argc, char** argv) {
  // As QProcess does in the studio. Qt Test would otherwise put its own handler in its place.
  std::signal(SIGPIPE, SIG_IGN);
  const QTemporaryDir home;
  overpaint::live_in(qEnvironmentVariable("OVERPAINT_TEST_HOME", home.path()));
  qputenv("RC_PARAMS", "seed=1 max_success=300");
  const Application application(argc, argv);

  QStringList arguments = Application::arguments();
  const QString only = arguments.size() > 1 ? arguments.takeAt(1) : "";
  int failures = 0;
  int ran = 0;
  for (const auto& make : overpaint::suites()) {
    const auto suite = make();
    if (!QString(suite->metaObject()->className()).endsWith(only)) continue;
    failures += QTest::qExec(suite.get(), arguments);
    ++ran;
  }
  return failures == 0 && ran > 0 ? 0 : 1;
}
