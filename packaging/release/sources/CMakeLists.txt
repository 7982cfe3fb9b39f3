# Builds the libraries that conda-forge lacks from Debian's source archives, and gives them the
# names that the system's copies have in other builds.
include(FetchContent)
enable_language(C)

function(fetch_from_debian name path sha256)
  FetchContent_Declare(${name} URL ${OVERPAINT_DEBIAN_MIRROR}/pool/main/${path} URL_HASH SHA256=${sha256}
                       DOWNLOAD_EXTRACT_TIMESTAMP ON ${ARGN})
  FetchContent_MakeAvailable(${name})
  set(${name}_source ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

fetch_from_debian(qcustomplot_patches q/qcustomplot/qcustomplot_2.1.0+dfsg1-3.1.debian.tar.xz
  d176bc930aae1f5e3152fa55a6488c21791db4efc0fcc243998aedee1338ce4c)
# QCustomPlot 2.1.0 needs Debian's patch to compile with Qt 6.
fetch_from_debian(qcustomplot q/qcustomplot/qcustomplot_2.1.0+dfsg1.orig.tar.gz
  b633167e3d4352ea5aa66bb7d51f7db43b82558cdab9231823ae8af338ab22d4
  PATCH_COMMAND patch -p1 --input ${qcustomplot_patches_source}/patches/02_fix_header_build.patch)
fetch_from_debian(libmypaint libm/libmypaint/libmypaint_1.6.0.orig.tar.xz
  a5ec3624ba469b7b35fd66b6fbee7f07285b7a7813d02291ac9b10e46618140e)
fetch_from_debian(brushes m/mypaint-brushes/mypaint-brushes_2.0.2+ds1.orig.tar.xz
  ab9afb424d2cf6f179011ea7163c58cde8701fc5531d56b6453fd7a241227308)
set(brushes ${brushes_source}/brushes PARENT_SCOPE)

add_library(qcustomplot STATIC ${qcustomplot_source}/qcustomplot.cpp ${qcustomplot_source}/qcustomplot.h)
set_target_properties(qcustomplot PROPERTIES AUTOMOC ON)
target_include_directories(qcustomplot SYSTEM PUBLIC ${qcustomplot_source})
target_link_libraries(qcustomplot PUBLIC Qt6::Widgets Qt6::PrintSupport)
target_compile_options(qcustomplot PRIVATE -O1 -w)
add_library(QCustomPlotQt6::QCustomPlotQt6 ALIAS qcustomplot)

# The archive's own config.h asks for GLib and gettext, which the brushes do not need.
file(CONFIGURE OUTPUT ${libmypaint_source}/config.h CONTENT "#define MYPAINT_CONFIG_USE_GLIB 0\n")
file(GLOB files ${libmypaint_source}/*.c)
pkg_check_modules(json_c REQUIRED IMPORTED_TARGET json-c)
add_library(mypaint STATIC ${files})
set_target_properties(mypaint PROPERTIES UNITY_BUILD OFF)
target_include_directories(mypaint SYSTEM PUBLIC ${libmypaint_source})
target_link_libraries(mypaint PRIVATE PkgConfig::json_c m)
add_library(PkgConfig::mypaint ALIAS mypaint)

# conda-forge's cpp-httplib is one header, which needs nothing but threads.
find_package(Threads REQUIRED)
add_library(httplib INTERFACE)
target_link_libraries(httplib INTERFACE Threads::Threads)
add_library(PkgConfig::http ALIAS httplib)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
set(licences share/doc/overpaint/licences/libraries)
install(FILES ${qcustomplot_source}/GPL.txt DESTINATION ${licences}/qcustomplot)
install(FILES ${libmypaint_source}/COPYING DESTINATION ${licences}/libmypaint)
install(FILES ${brushes_source}/COPYING DESTINATION ${licences}/mypaint-brushes)
