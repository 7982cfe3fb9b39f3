find_package(Qt6 REQUIRED COMPONENTS Test)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
set(OVERPAINT_PYTHON python3 CACHE STRING "A Python that has reference/requirements.txt installed")

# Tests spend their time in the product, so their own code is built for a quick compile.
add_compile_options(-O0)
include_directories(.)

# One Qt Test program from the .cpp files of a folder.
function(overpaint_qt_tests folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  add_executable(test-${folder} ${files} suites.cpp)
  set_target_properties(test-${folder} PROPERTIES AUTOMOC ON)
  target_link_libraries(test-${folder} PRIVATE Qt6::Test ${ARGN})
  add_dependencies(test-${folder} overpaint)
  add_test(NAME ${folder} COMMAND test-${folder})
endfunction()

overpaint_qt_tests(core overpaint_jobs ${RAPIDCHECK_LIBRARY})
overpaint_qt_tests(ui overpaint_ui)

add_executable(overpaint-probe reference/probe.cpp)
target_link_libraries(overpaint-probe PRIVATE overpaint_jobs Qt6::Core)

foreach(folder IN ITEMS reference cli)
  add_test(NAME ${folder} COMMAND ${OVERPAINT_PYTHON} -B -m pytest -q tests/${folder}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST ${folder} PROPERTY ENVIRONMENT OVERPAINT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
