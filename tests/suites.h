// Lets one program hold many Qt Test classes, since each program costs a link.
#pragma once

#include <QTest>
#include <functional>
#include <memory>
#include <vector>

namespace overpaint {

using SuiteMaker = std::function<std::unique_ptr<QObject>()>;
std::vector<SuiteMaker>& suites();

template <class Suite>
struct Registered {
  Registered() {
    suites().emplace_back([] { return std::make_unique<Suite>(); });
  }
};

/// The message of what `action` throws, or a remark that it throws nothing.
inline QString refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace overpaint

#define VERIFY_CONTAINS(text, part) \
  QVERIFY2(QString(text).contains(part), qPrintable(QString(text)))
