# CPack reads this once for each generator. All three wrap the same tree.
set(CPACK_THREADS 0)
set(revision ${CPACK_OVERPAINT_REVISION})
set(version ${CPACK_PACKAGE_VERSION}-${revision})
set(CPACK_COMPONENT_OVERPAINT_GROUP main)
set(CPACK_COMPONENT_LIBRARIES_GROUP main)
set(about_main "Repaints, inpaints and enlarges pictures, embeds captions and trains latent\nadapters, on the CPU.")
set(about_cuda "Lets Overpaint run on NVIDIA cards from Turing on, with driver 580 or later.")
set(about_nvidia "NVIDIA's libraries for overpaint-cuda, unmodified.")

if(CPACK_GENERATOR STREQUAL "DEB")
  list(REMOVE_ITEM CPACK_COMPONENTS_ALL headless)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_RELEASE ${revision})
  # Debian 11's dpkg cannot read zstd.
  set(CPACK_DEBIAN_COMPRESSION_TYPE gzip)
  set(CPACK_DEBIAN_PACKAGE_SECTION graphics)

  set(CPACK_DEBIAN_MAIN_PACKAGE_NAME overpaint)
  set(CPACK_DEBIAN_MAIN_DESCRIPTION ${about_main})
  # These names are the same in Debian 11 to 13 and in Ubuntu 20.04 to 24.04.
  string(JOIN ", " CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "libc6 (>= 2.28)" libegl1 libfontconfig1 libgl1 libglx0
    libice6 libopengl0 libsm6 libwayland-client0 libx11-6 libx11-xcb1 libxcb1 zlib1g
    ca-certificates fonts-dejavu-core xkb-data)
  set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS xdg-desktop-portal)
  set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS overpaint-cuda)

  set(CPACK_DEBIAN_CUDA_DESCRIPTION ${about_cuda})
  set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "overpaint (= ${version}), overpaint-cuda-libraries (= ${version})")
  set(CPACK_DEBIAN_NVIDIA_PACKAGE_NAME overpaint-cuda-libraries)
  set(CPACK_DEBIAN_NVIDIA_DESCRIPTION ${about_nvidia})
elseif(CPACK_GENERATOR STREQUAL "RPM")
  list(REMOVE_ITEM CPACK_COMPONENTS_ALL headless)
  set(CPACK_RPM_COMPONENT_INSTALL ON)
  set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
  set(CPACK_RPM_PACKAGE_RELEASE ${revision})
  set(CPACK_RPM_PACKAGE_GROUP Applications/Graphics)
  # Other programs must not be offered our private libraries, and rpmbuild must not change them.
  set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
  set(CPACK_RPM_SPEC_MORE_DEFINE "%define __os_install_post %{nil}
%define _build_id_links none
%define _buildhost overpaint
%define _binary_payload w7T0.zstdio")
  set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/share/applications /usr/share/bash-completion
    /usr/share/bash-completion/completions /usr/share/icons /usr/share/icons/hicolor
    /usr/share/icons/hicolor/scalable /usr/share/icons/hicolor/scalable/apps /usr/share/man
    /usr/share/man/man1 /usr/share/metainfo /usr/share/mime /usr/share/mime/packages)

  set(CPACK_RPM_MAIN_PACKAGE_NAME overpaint)
  set(CPACK_RPM_MAIN_PACKAGE_DESCRIPTION ${about_main})
  set(CPACK_RPM_MAIN_PACKAGE_LICENSE GPL-3.0-or-later)
  # Package names differ between RHEL, Fedora and openSUSE, but the libraries' own names do not.
  set(needs libEGL.so.1 libfontconfig.so.1 libGL.so.1 libGLX.so.0 libICE.so.6 libOpenGL.so.0 libSM.so.6
    libwayland-client.so.0 libX11.so.6 libX11-xcb.so.1 libxcb.so.1 libz.so.1)
  list(TRANSFORM needs APPEND "()(64bit)")
  string(JOIN ", " CPACK_RPM_MAIN_PACKAGE_REQUIRES "libc.so.6(GLIBC_2.28)(64bit)" ${needs}
    ca-certificates xkeyboard-config "font(:lang=en)")

  set(CPACK_RPM_CUDA_PACKAGE_DESCRIPTION ${about_cuda})
  set(CPACK_RPM_CUDA_PACKAGE_LICENSE "MIT AND BSD-3-Clause AND LicenseRef-NVIDIA")
  set(CPACK_RPM_CUDA_PACKAGE_REQUIRES "overpaint = ${version}, overpaint-cuda-libraries = ${version}")
  set(CPACK_RPM_NVIDIA_PACKAGE_NAME overpaint-cuda-libraries)
  set(CPACK_RPM_NVIDIA_PACKAGE_DESCRIPTION ${about_nvidia})
  set(CPACK_RPM_NVIDIA_PACKAGE_LICENSE LicenseRef-NVIDIA)
else()
  # Every archive of one revision unpacks into the same folder.
  set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
  set(CPACK_PACKAGING_INSTALL_PREFIX /overpaint-${version})
  set(CPACK_ARCHIVE_MAIN_FILE_NAME overpaint-${version}-linux-x86_64)
  set(CPACK_ARCHIVE_HEADLESS_FILE_NAME overpaint-headless-${version}-linux-x86_64)
  set(CPACK_ARCHIVE_CUDA_FILE_NAME overpaint-cuda-${version}-linux-x86_64)
  set(CPACK_ARCHIVE_NVIDIA_FILE_NAME overpaint-cuda-libraries-${version}-linux-x86_64)
endif()
