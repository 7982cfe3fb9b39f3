file(STRINGS ${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h torch_version REGEX "\"[0-9.]+\"")
string(REGEX MATCH "[0-9]+\\.[0-9.]+" torch_version "${torch_version}")
set(cuda "without CUDA")
if(LibTorchCuda_FOUND)
  set(cuda "CUDA ${LibTorchCuda_VERSION}")
endif()
add_custom_target(commit BYPRODUCTS version.cpp VERBATIM
  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Doutput=version.cpp -Dversion=${PROJECT_VERSION}
          "-Dlibraries=LibTorch ${torch_version}, ${cuda}" -P ${PROJECT_SOURCE_DIR}/cmake/WriteCommit.cmake)
add_library(overpaint_version STATIC version.cpp)
set_target_properties(overpaint_version PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(overpaint_version PRIVATE ../core)

file(GLOB files CONFIGURE_DEPENDS cli/*.cpp)
add_library(overpaint_cli OBJECT ${files})
target_include_directories(overpaint_cli PRIVATE .)
target_link_libraries(overpaint_cli PUBLIC overpaint_jobs overpaint_server overpaint_version CLI11::CLI11 Qt6::Gui)
target_compile_options(overpaint_cli PRIVATE -O1)
add_executable(overpaint)
target_link_libraries(overpaint PRIVATE overpaint_cli)

add_executable(overpaint-studio studio/main.cpp)
target_link_libraries(overpaint-studio PRIVATE overpaint_ui overpaint_version)
