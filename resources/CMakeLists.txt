# The programs look for these in ../share/overpaint, in the build tree as in an installation.
set(share ${PROJECT_BINARY_DIR}/share/overpaint)
file(MAKE_DIRECTORY ${share})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/starter/model ${share}/starter SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/starter/edges ${share}/starter-edges SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/starter/sketch.png ${share}/sketch.png SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/starter/preview.jpg ${share}/starter-preview.jpg SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs ${share}/manual SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/clip ${share}/clip SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/qwen ${share}/qwen SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/presets ${share}/presets SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/icon.svg ${share}/icon.svg SYMBOLIC)

# A few of MyPaint's brushes, which are in the public domain (CC0).
foreach(brush IN ITEMS deevad/2B_pencil classic/pen classic/calligraphy classic/charcoal classic/marker_fat
        deevad/airbrush deevad/watercolor_expressive deevad/blending)
  file(COPY ${brushes}/${brush}.myb ${brushes}/${brush}_prev.png DESTINATION ${share}/brushes)
endforeach()
