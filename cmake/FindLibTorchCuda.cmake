# Defines LibTorch::cuda, LibTorchCuda_NVCC, LibTorchCuda_VERSION and
# LibTorchCuda_INDIRECT_LIBRARIES, if LibTorch has its CUDA half and there is an nvcc of the same
# major version. LibTorchCuda_ROOT names another copy of the same LibTorch to take that half from,
# and CUDAToolkit_ROOT the toolkit.
cmake_path(GET LibTorch_CPU_LIBRARY PARENT_PATH torch_folder)
find_library(torch_cuda torch_cuda HINTS ${torch_folder} NO_CACHE)
find_library(c10_cuda c10_cuda HINTS ${torch_folder} NO_CACHE)
find_program(LibTorchCuda_NVCC nvcc HINTS ${CUDAToolkit_ROOT}/bin PATHS /usr/local/cuda/bin NO_CACHE)

if(torch_cuda AND LibTorchCuda_NVCC)
  execute_process(COMMAND ${LibTorchCuda_NVCC} --version OUTPUT_VARIABLE banner)
  string(REGEX MATCH "release (([0-9]+)\\.[0-9]+)" release "${banner}")
  set(LibTorchCuda_VERSION ${CMAKE_MATCH_1})
  set(major ${CMAKE_MATCH_2})

  # NVIDIA's libraries lie in LibTorch's own folder or, for a wheel, in other wheels beside it.
  cmake_path(GET torch_cuda PARENT_PATH torch_folder)
  file(REAL_PATH ${torch_folder}/../../nvidia wheels)
  file(REAL_PATH ${LibTorchCuda_NVCC} compiler)
  cmake_path(GET compiler PARENT_PATH programs)
  cmake_path(GET programs PARENT_PATH toolkit)
  file(GLOB libraries ${wheels}/*/lib)
  file(GLOB headers ${wheels}/*/include)
  file(GLOB toolkit_headers ${toolkit}/include ${toolkit}/targets/*/include)
  foreach(name IN ITEMS cudart cublasLt)
    find_library(${name}_library lib${name}.so.${major} NO_CACHE NO_DEFAULT_PATH
                 HINTS ${torch_folder} ${libraries})
  endforeach()

  # NVIDIA's libraries open these by their bare names, and so would find another CUDA's or none.
  # The module links them, so that the right ones are loaded already.
  set(LibTorchCuda_INDIRECT_LIBRARIES)
  foreach(folder IN LISTS libraries)
    file(GLOB found ${folder}/libnvrtc.so.* ${folder}/libnvrtc-builtins.so.*
         ${folder}/libnvJitLink.so.* ${folder}/libcudnn*.so.*)
    list(APPEND LibTorchCuda_INDIRECT_LIBRARIES ${found})
  endforeach()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorchCuda
  REQUIRED_VARS torch_cuda c10_cuda LibTorchCuda_NVCC cudart_library cublasLt_library
  VERSION_VAR LibTorchCuda_VERSION)

if(LibTorchCuda_FOUND AND NOT TARGET LibTorch::cuda)
  add_library(LibTorch::cuda INTERFACE IMPORTED)
  target_include_directories(LibTorch::cuda INTERFACE ${headers} ${toolkit_headers})
  target_link_libraries(LibTorch::cuda INTERFACE
    ${torch_cuda} ${c10_cuda} ${cudart_library} ${cublasLt_library} LibTorch::cpu)
endif()
