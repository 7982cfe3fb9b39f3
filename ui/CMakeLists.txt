file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
add_library(overpaint_ui STATIC ${files})
set_target_properties(overpaint_ui PROPERTIES AUTOMOC ON)
target_include_directories(overpaint_ui PUBLIC .)
target_link_libraries(overpaint_ui PUBLIC overpaint_protocol overpaint_batch Qt6::Widgets Qt6::Sql Qt6::Network Qt6::Concurrent
                      PRIVATE Qt6::Svg PkgConfig::zip QCustomPlotQt6::QCustomPlotQt6)
# Only the pixel loops are hot, and optimising the rest would double the time that it takes to build.
target_compile_options(overpaint_ui PRIVATE -O1)
set_property(SOURCE document/stroke.cpp document/tiled_image.cpp PROPERTY COMPILE_OPTIONS -O3)
