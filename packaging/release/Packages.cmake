# Adds two components to those of ../CMakeLists.txt, and prepares CPack:
#   libraries  Qt and the other libraries that the programs carry
#   headless   copies of the desktop's libraries, for the command line on a server that lacks them
if(NOT is_from_wheels)
  message(FATAL_ERROR "The packages need LibTorchCuda_ROOT to be an installed wheel.")
endif()
target_compile_definitions(overpaint-studio PRIVATE OVERPAINT_BUNDLES_QT)
set_property(TARGET overpaint overpaint-studio APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../${own}/lib")
set_property(TARGET overpaint APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../${own}/headless")

# LibTorch's symbol table alone would add 12 MB to the main package.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  strip --strip-unneeded \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${own}/torch/lib/libtorch_cpu.so\")"
  COMPONENT overpaint)
foreach(component IN ITEMS libraries headless)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    python3 -B [[${CMAKE_CURRENT_LIST_DIR}/bundle.py]] ${component} [[${OVERPAINT_BUNDLE}]]
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" [[$<TARGET_FILE:overpaint>]] [[$<TARGET_FILE:overpaint-studio>]])"
    COMPONENT ${component})
endforeach()
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
install(FILES /usr/share/common-licenses/GPL-3 /usr/share/common-licenses/LGPL-3
  /usr/share/common-licenses/Apache-2.0 DESTINATION ${licences}/overpaint)

# The commit's time makes each package newer than the last, also between two version numbers.
execute_process(COMMAND git -C ${PROJECT_SOURCE_DIR} log -1 --format=%cd --date=format-local:%Y%m%d.%H%M
  OUTPUT_VARIABLE CPACK_OVERPAINT_REVISION OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(CPACK_GENERATOR TZST DEB RPM)
set(CPACK_PACKAGE_NAME overpaint)
set(CPACK_PACKAGE_CONTACT "The Overpaint developers")
set(CPACK_PACKAGE_VENDOR "The Overpaint developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Desktop studio for diffusion models")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/Formats.cmake)
include(CPack)
