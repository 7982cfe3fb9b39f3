cmake_minimum_required(VERSION 3.25)
project(Overpaint VERSION 0.1.0 LANGUAGES CXX)

option(OVERPAINT_TESTS "Build the tests" OFF)
option(OVERPAINT_WARNINGS_AS_ERRORS "Fail on any warning in Overpaint's own code" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of the time of compiling and linting goes into the headers of LibTorch and Qt, so files are
# taken in batches. Their private names must therefore differ within a library.
option(CMAKE_UNITY_BUILD "Compile source files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui Network Widgets Concurrent PrintSupport)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(yaml-cpp REQUIRED)
find_package(QCustomPlotQt6 REQUIRED)
find_package(LibTorch REQUIRED)
# Debian's CMake package for libzip insists on its command-line tools.
find_package(PkgConfig REQUIRED)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

add_compile_definitions(QT_NO_KEYWORDS OVERPAINT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${OVERPAINT_WARNINGS_AS_ERRORS})

add_subdirectory(core)
add_subdirectory(ui)
add_subdirectory(app)
add_subdirectory(resources)
if(OVERPAINT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
