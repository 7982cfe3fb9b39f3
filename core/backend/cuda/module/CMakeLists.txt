# nvcc is called directly: CMake's own CUDA support does not accept the one from NVIDIA's wheels.
function(overpaint_kernels source)
  cmake_path(GET source STEM name)
  list(TRANSFORM ARGN REPLACE "(.+)" "-gencode=arch=compute_\\1,code=sm_\\1" OUTPUT_VARIABLE targets)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND ${LibTorchCuda_NVCC} -std=c++20 -O3 -ccbin ${CMAKE_CXX_COMPILER}
            -I${PROJECT_SOURCE_DIR}/core ${targets} -Wno-deprecated-gpu-targets
            $<$<BOOL:${OVERPAINT_WARNINGS_AS_ERRORS}>:-Werror=all-warnings>
            -Xcompiler=-fPIC,-fvisibility=hidden -Xfatbin=-compress-all -MD -MF ${name}.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}.o
    DEPENDS ${source}
    DEPFILE ${name}.d
    COMMAND_EXPAND_LISTS
    COMMENT "Building the CUDA kernels of ${source}")
  target_sources(overpaint_cuda PRIVATE ${name}.o)
endfunction()

add_library(overpaint_cuda MODULE module.cpp prefetcher.cpp products.cpp recorder.cpp)

# The cards that LibTorch's own builds have code for. Those builds hold no PTX for later cards.
if(LibTorchCuda_VERSION VERSION_LESS 12.8)
  overpaint_kernels(launch.cu 50 60 70 75 80 86 90)
else()
  overpaint_kernels(launch.cu 75 80 86 90 100 120)
endif()
overpaint_kernels(hopper/attention.cu 90a)
overpaint_kernels(hopper/convolution.cu 90a)

target_include_directories(overpaint_cuda PRIVATE ${PROJECT_SOURCE_DIR}/core)
target_compile_definitions(overpaint_cuda PRIVATE OVERPAINT_BUILD_ID="${build_id}")
target_link_libraries(overpaint_cuda PRIVATE LibTorch::cuda ${LibTorchCuda_INDIRECT_LIBRARIES})
# Unlike a RUNPATH, an RPATH is searched before LD_LIBRARY_PATH, which may name another CUDA.
target_link_options(overpaint_cuda PRIVATE LINKER:-z,defs,--no-as-needed,--disable-new-dtags)
set(own_folders $ORIGIN/torch/lib $ORIGIN/nvidia/cu13/lib $ORIGIN/nvidia/cudnn/lib)
set_target_properties(overpaint_cuda PROPERTIES
  BUILD_RPATH "${own_folders}" INSTALL_RPATH "${own_folders}"
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/overpaint)
