# CPack reads this once for each generator.
set(CPACK_THREADS 0)
set(version ${CPACK_PACKAGE_VERSION})

if(CPACK_GENERATOR STREQUAL "DEB")
  list(REMOVE_ITEM CPACK_COMPONENTS_ALL libraries)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
  set(CPACK_DEBIAN_PACKAGE_SECTION graphics)

  set(CPACK_DEBIAN_OVERPAINT_PACKAGE_NAME overpaint)
  set(CPACK_DEBIAN_OVERPAINT_DESCRIPTION
    "Repaints, inpaints and enlarges pictures, embeds captions and trains latent\nadapters, on the CPU.")
  set(CPACK_DEBIAN_OVERPAINT_PACKAGE_SUGGESTS overpaint-cuda)
  string(JOIN ", " CPACK_DEBIAN_OVERPAINT_PACKAGE_DEPENDS
    "libc6 (>= 2.36)" "libstdc++6 (>= 12)" "libqt6widgets6 (>= 6.4)" libqt6network6 libqt6svg6
    libqt6sql6-sqlite libqcustomplot2.1-qt6 qt6-qpa-plugins qt6-image-formats-plugins libexif12
    libavif15 libjpeg62-turbo liblcms2-2 libtiff6 libwebp7 libwebpmux3
    libcpp-httplib0.11 libmypaint-1.5-1 libyaml-cpp0.7 libzip4 libssl3 zlib1g ca-certificates fonts-dejavu-core)
  set(CPACK_DEBIAN_OVERPAINT_PACKAGE_RECOMMENDS qt6-wayland)

  set(CPACK_DEBIAN_CUDA_DESCRIPTION
    "Lets Overpaint run on NVIDIA cards from Turing on, with driver 580 or later.")
  set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "overpaint (= ${version}), overpaint-cuda-libraries (= ${version})")
  set(CPACK_DEBIAN_NVIDIA_PACKAGE_NAME overpaint-cuda-libraries)
  set(CPACK_DEBIAN_NVIDIA_DESCRIPTION "NVIDIA's libraries for overpaint-cuda, unmodified.")
else()
  # Every archive unpacks into the same folder.
  set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
  set(CPACK_PACKAGING_INSTALL_PREFIX /overpaint-${version})
  set(CPACK_COMPONENT_OVERPAINT_GROUP whole)
  set(CPACK_COMPONENT_LIBRARIES_GROUP whole)
  set(CPACK_ARCHIVE_WHOLE_FILE_NAME overpaint-${version}-linux-x86_64)
  set(CPACK_ARCHIVE_CUDA_FILE_NAME overpaint-cuda-${version}-linux-x86_64)
  set(CPACK_ARCHIVE_NVIDIA_FILE_NAME overpaint-cuda-libraries-${version}-linux-x86_64)
endif()
