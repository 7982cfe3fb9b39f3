# What the packages are built with. All of it runs on glibc 2.28, as LibTorch does.
channels: [conda-forge]
dependencies:
  - gcc_linux-64=14
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - pkg-config
  - qt6-main=6.8.3
  - qt6-wayland=6.8.3
  - libegl-devel
  - libgl-devel
  - libopengl-devel
  - cli11=2.7
  - cpp-httplib=0.18
  - json-c=0.18
  - lcms2=2.19
  - libavif=1.4
  - libexif=0.6
  - libjpeg-turbo=3
  - libtiff=4.7
  - libwebp-base=1.6
  - libzip=1.12
  - nlohmann_json=3.12
  - openssl=3
  - yaml-cpp=0.8
  - zlib=1.3
