#include "suites.h"

#include <QMetaMethod>
#include <QTemporaryDir>
#include <csignal>
#include <iostream>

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

namespace {

QString unqualified_class_name(const QObject& suite) {
  return QString(suite.metaObject()->className()).section("::", -1);
}

/// Prints "Class::function" for each slot that Qt Test runs as a test.
void print_test_functions(const QObject& suite) {
  const QStringList fixtures{"initTestCase", "cleanupTestCase", "init", "cleanup"};
  const QMetaObject& type = *suite.metaObject();
  for (int index = QObject::staticMetaObject.methodCount(); index < type.methodCount(); ++index) {
    const QMetaMethod method = type.method(index);
    const QString name = method.name();
    const bool is_test = method.methodType() == QMetaMethod::Slot &&
                         method.access() == QMetaMethod::Private && method.parameterCount() == 0 &&
                         !name.endsWith("_data") && !fixtures.contains(name);
    if (is_test) std::cout << qPrintable(unqualified_class_name(suite) + "::" + name) << '\n';
  }
}

/// Qt Test aborts the program when one function runs for longer than this.
void set_default_function_timeout() {
  if (qEnvironmentVariableIsSet("QTEST_FUNCTION_TIMEOUT")) return;
  const int minutes = qEnvironmentVariableIsSet("OVERPAINT_ALL_TESTS") ? 15 : 3;
  qputenv("QTEST_FUNCTION_TIMEOUT", QByteArray::number(minutes * 60'000));
}

}  // namespace

/// With a class's name as the first argument, runs that class alone and passes the other arguments
/// to Qt Test. With --list, prints the names of all tests.
int main(int argc, char** argv) {
  // QProcess ignores SIGPIPE in the studio. Qt Test would otherwise install a handler for it.
  std::signal(SIGPIPE, SIG_IGN);
  const QTemporaryDir home;
  overpaint::live_in(qEnvironmentVariable("OVERPAINT_TEST_HOME", home.path()));
  qputenv("RC_PARAMS", "seed=1 max_success=300");
  set_default_function_timeout();
  const Application application(argc, argv);

  QStringList arguments = Application::arguments();
  const QString only = arguments.size() > 1 ? arguments.takeAt(1) : "";
  if (only == "--list") {
    for (const auto& make : overpaint::suites()) print_test_functions(*make());
    return 0;
  }
  int failures = 0;
  int ran = 0;
  for (const auto& make : overpaint::suites()) {
    const auto suite = make();
    if (!only.isEmpty() && unqualified_class_name(*suite) != only) continue;
    failures += QTest::qExec(suite.get(), arguments);
    ++ran;
  }
  if (ran == 0) std::cerr << "There is no test class called " << qPrintable(only) << ".\n";
  return failures == 0 && ran > 0 ? 0 : 1;
}
