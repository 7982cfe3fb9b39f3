file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
add_library(overpaint_ui STATIC ${files})
set_target_properties(overpaint_ui PROPERTIES AUTOMOC ON)
target_include_directories(overpaint_ui PUBLIC .)
target_link_libraries(overpaint_ui PUBLIC overpaint_protocol Qt6::Widgets 
                      PRIVATE Qt6::Concurrent QCustomPlotQt6::QCustomPlotQt6)
# None of this is hot, and optimising it would double the time that it takes to build.
target_compile_options(overpaint_ui PRIVATE -O1)
