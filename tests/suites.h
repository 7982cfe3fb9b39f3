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

/// Keeps this process and its children away from the developer's files, screen and network.
inline void live_in(const QString& home) {
  for (const auto& [variable, folder] : {std::pair("HOME", ""),
                                         {"XDG_RUNTIME_DIR", ""},
                                         {"XDG_CONFIG_HOME", "/config"},
                                         {"XDG_CACHE_HOME", "/cache"},
                                         {"XDG_DATA_HOME", "/data"},
                                         {"HF_HUB_CACHE", "/hub"}}) {
    qputenv(variable, (home + folder).toUtf8());
  }
  qputenv("HF_HUB_OFFLINE", "1");
  qputenv("QT_QPA_PLATFORM", "offscreen");
}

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
