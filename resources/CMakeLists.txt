# The programs look for these in ../share/overpaint, in the build tree as in an installation.
set(share ${PROJECT_BINARY_DIR}/share/overpaint)
file(MAKE_DIRECTORY ${share})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/starter/model ${share}/starter SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/starter/sketch.png ${share}/sketch.png SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/clip ${share}/clip SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/qwen ${share}/qwen SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/presets ${share}/presets SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/icon.svg ${share}/icon.svg SYMBOLIC)
