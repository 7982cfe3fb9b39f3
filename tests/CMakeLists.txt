find_package(Qt6 REQUIRED COMPONENTS Test)
find_package(LibTorchCuda REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
set(OVERPAINT_PYTHON python3 CACHE STRING "A Python that has reference/requirements.txt installed")

# Tests spend their time in the product, so their own code is built for a quick compile.
add_compile_options(-O0)
include_directories(.)

# The command line with a simulated GPU. The fake NVML has the real library's name, so it is kept in
# a folder of its own.
add_library(nvidia-ml SHARED simulated/nvml.cpp)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY simulated)
add_library(simulated_threads STATIC simulated/cuda/threads.cpp)
target_include_directories(simulated_threads PRIVATE simulated/cuda ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(simulated_threads PRIVATE Boost::context LibTorch::cpu)
target_compile_options(simulated_threads PRIVATE -O2 -fno-strict-aliasing -Wno-unknown-pragmas)
add_library(simulated_capture STATIC simulated/capture.cpp
  ${PROJECT_SOURCE_DIR}/core/backend/cuda/module/recorder.cpp)
target_include_directories(simulated_capture PRIVATE simulated/libtorch ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(simulated_capture PRIVATE LibTorch::cpu)
add_library(simulated_gpu STATIC simulated/cublaslt.cpp simulated/gpu.cpp
  simulated/hopper.cpp ${PROJECT_SOURCE_DIR}/core/backend/cuda/module/products.cpp)
target_include_directories(simulated_gpu SYSTEM PRIVATE
  $<TARGET_PROPERTY:LibTorch::cuda,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(simulated_gpu PUBLIC overpaint_backend nvidia-ml simulated_capture simulated_threads)
add_library(simulated_program OBJECT simulated/install.cpp)
target_link_libraries(simulated_program PUBLIC simulated_gpu)
add_executable(overpaint-simulated)
target_link_libraries(overpaint-simulated PRIVATE overpaint_cli simulated_program)

# One Qt Test program from the .cpp files of a folder.
function(overpaint_qt_tests folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  add_executable(test-${folder} ${files} suites.cpp)
  set_target_properties(test-${folder} PROPERTIES AUTOMOC ON)
  target_link_libraries(test-${folder} PRIVATE Qt6::Test ${ARGN})
  add_dependencies(test-${folder} overpaint overpaint-simulated)
  add_test(NAME ${folder} COMMAND test-${folder})
endfunction()

overpaint_qt_tests(core overpaint_jobs simulated_gpu ${RAPIDCHECK_LIBRARY})
overpaint_qt_tests(ui overpaint_ui QCustomPlotQt6::QCustomPlotQt6)
add_dependencies(test-ui overpaint-studio write-faults)
target_compile_definitions(test-ui PRIVATE OVERPAINT_PYTHON="${OVERPAINT_PYTHON}")

add_executable(bench-studio bench/studio.cpp)
target_link_libraries(bench-studio PRIVATE overpaint_ui Qt6::Test)
add_executable(screenshots screenshots/main.cpp screenshots/manual.cpp)
target_link_libraries(screenshots PRIVATE overpaint_ui Qt6::Test)

# Every build compiles the fuzz targets, but only one with AddressSanitizer has libFuzzer to link.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz_targets OBJECT ${fuzzers})
target_link_libraries(fuzz_targets PUBLIC overpaint_jobs Qt6::Gui)
if(OVERPAINT_SANITIZE STREQUAL "address")
  add_executable(fuzz-parsers)
  target_link_libraries(fuzz-parsers PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()

add_library(probe OBJECT reference/probe.cpp)
target_link_libraries(probe PUBLIC overpaint_jobs Qt6::Gui)
add_executable(overpaint-probe)
target_link_libraries(overpaint-probe PRIVATE probe)
add_executable(overpaint-probe-simulated)
target_link_libraries(overpaint-probe-simulated PRIVATE probe simulated_program)

# The Python tests preload this library, so that their commands share one load of LibTorch.
add_library(fork-server MODULE fork_server.cpp)
target_link_libraries(fork-server PRIVATE ${CMAKE_DL_LIBS})

foreach(folder IN ITEMS reference cli)
  add_test(NAME ${folder} COMMAND ${OVERPAINT_PYTHON} -B -m pytest -q tests/${folder}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST ${folder} PROPERTY ENVIRONMENT OVERPAINT_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# tests/runner/run.py takes each suite's command, environment and timeout from these declarations.
# Suites run side by side, so a waiting OpenMP thread must give up its core.
set_property(TEST core ui reference cli APPEND PROPERTY ENVIRONMENT OMP_WAIT_POLICY=passive
             OVERPAINT_SANITIZE=${OVERPAINT_SANITIZE})
set_tests_properties(reference cli PROPERTIES COST 1000 TIMEOUT 1800)
set_tests_properties(core ui PROPERTIES TIMEOUT 900)

add_subdirectory(faults)
