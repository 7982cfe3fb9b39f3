# The folders of core/ that the studio may use. None of them needs LibTorch.
set(usable base settings media protocol presets batch server)

# Makes a library of the folder, which may include only from the folders that were declared before
# it. A page may not include from another page.
function(overpaint_ui_layer folder target)
  set(usable ${usable} ${folder})
  set(usable ${usable} PARENT_SCOPE)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  foreach(file IN LISTS files)
    file(STRINGS ${file} includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "^#include \"(pages/[^/]+|[^/]+)/.*" "\\1")
    foreach(used IN LISTS includes)
      if(NOT used IN_LIST usable AND NOT file MATCHES "/ui/${used}/[^/]+$"
         AND NOT (used MATCHES "^pages/" AND folder STREQUAL "window"))
        message(FATAL_ERROR "${file} includes from ${used}/, which it may not use.")
      endif()
    endforeach()
  endforeach()
  add_library(${target} STATIC ${files})
  # Most of a batch's time goes into Qt's headers, so the batches are large.
  set_target_properties(${target} PROPERTIES AUTOMOC ON UNITY_BUILD_BATCH_SIZE 20)
  target_include_directories(${target} PUBLIC .)
  target_link_libraries(${target} ${ARGN})
  # Only the pixel loops are hot, and optimising the rest would double the time of the build.
  target_compile_options(${target} PRIVATE -O1)
endfunction()

# Layers, masks and brushes: the pixel loops.
overpaint_ui_layer(layers overpaint_ui_layers PUBLIC overpaint_media Qt6::Gui PRIVATE PkgConfig::mypaint)
target_compile_options(overpaint_ui_layers PRIVATE -O3 -fno-math-errno)
# Documents, stores and the engine's client, with no widgets.
overpaint_ui_layer(state overpaint_ui_state
  PUBLIC overpaint_ui_layers overpaint_protocol overpaint_batch overpaint_server Qt6::Sql Qt6::Concurrent PRIVATE PkgConfig::zip)
overpaint_ui_layer(widgets overpaint_ui_widgets PUBLIC overpaint_ui_state Qt6::Widgets PRIVATE Qt6::Svg)
overpaint_ui_layer(pages overpaint_ui_pages
  PUBLIC overpaint_ui_widgets PRIVATE QCustomPlotQt6::QCustomPlotQt6)
overpaint_ui_layer(window overpaint_ui PUBLIC overpaint_ui_pages Qt6::Network)
