add_executable(overpaint cli/arguments.cpp cli/commands.cpp cli/console.cpp cli/main.cpp)
target_include_directories(overpaint PRIVATE .)
target_link_libraries(overpaint PRIVATE overpaint_jobs CLI11::CLI11 Qt6::Core)

add_executable(overpaint-studio studio/main.cpp)
target_link_libraries(overpaint-studio PRIVATE overpaint_ui)
