# Defines LibTorch::cpu from an unpacked LibTorch or the torch folder of a wheel, found through
# LibTorch_ROOT or CMAKE_PREFIX_PATH. PyTorch's own package file is not used, because it demands
# the CUDA toolkit and links all of CUDA, even for a program that runs on the CPU.
find_path(LibTorch_INCLUDE_DIR ATen/core/Tensor.h)
find_library(LibTorch_CPU_LIBRARY torch_cpu)
find_library(LibTorch_C10_LIBRARY c10)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Run ./dev build, or pass -DLibTorch_ROOT=<folder with lib and include>.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::cpu)
  add_library(LibTorch::cpu INTERFACE IMPORTED)
  target_include_directories(LibTorch::cpu INTERFACE ${LibTorch_INCLUDE_DIR})
  target_link_libraries(LibTorch::cpu INTERFACE ${LibTorch_CPU_LIBRARY} ${LibTorch_C10_LIBRARY})
endif()
