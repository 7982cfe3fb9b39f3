# Adds the sanitizers that OVERPAINT_SANITIZE names to every target. It needs Clang, and is included
# after all targets are declared, so that its options come last.

function(overpaint_targets_in folder result)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    overpaint_targets_in(${child} more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

if(OVERPAINT_SANITIZE STREQUAL "address")
  set(headers ${CMAKE_CURRENT_LIST_DIR}/library_headers.txt)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fsanitize-ignorelist=${headers})
  # The fuzzer links these layers, and needs their coverage.
  set(fuzzed "^overpaint_(base|settings|media|protocol|presets|batch|graph|text|weights|runtime|embed)$")
  set(optimised "^(overpaint_(base|text)|simulated_threads)$")
elseif(OVERPAINT_SANITIZE STREQUAL "thread")
  set(sanitize -fsanitize=thread)
  set(fuzzed "^$")
  set(optimised "^overpaint_(base|text)$")
else()
  message(FATAL_ERROR "OVERPAINT_SANITIZE must be address or thread, not ${OVERPAINT_SANITIZE}.")
endif()

overpaint_targets_in(${PROJECT_SOURCE_DIR} targets)
# Tests preload these two into programs that have no sanitizer, such as env.
list(REMOVE_ITEM targets write-faults nvidia-ml)
foreach(target IN LISTS targets)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "UTILITY|INTERFACE_LIBRARY")
    continue()
  endif()
  # LibTorch was built by GCC, whose names for some templates are those of Clang 17.
  target_compile_options(${target} PRIVATE -g1 -fclang-abi-compat=17 ${sanitize})
  target_link_options(${target} PRIVATE ${sanitize})

  get_target_property(definitions ${target} COMPILE_DEFINITIONS)
  if(definitions MATCHES "OVERPAINT_ROUTINES")
    # The vector routines do nearly all the arithmetic. These checks would keep their sums out of
    # registers.
    target_compile_options(${target} PRIVATE -O2 -fno-sanitize=undefined,thread)
    continue()
  endif()
  # Optimising triples the time to compile, so only code with hot loops gets it.
  if(target MATCHES "${optimised}")
    target_compile_options(${target} PRIVATE -O1 -fno-omit-frame-pointer)
  else()
    target_compile_options(${target} PRIVATE -O0)
  endif()
  if(target MATCHES "${fuzzed}")
    target_compile_options(${target} PRIVATE
      -fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=${headers})
  endif()
  # AddressSanitizer cannot see an index that is past a container's size but within its capacity.
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
endforeach()

# The simulated GPU's threads are fibers, and AddressSanitizer does not know their stacks.
if(TARGET simulated_threads)
  target_compile_options(simulated_threads PRIVATE "SHELL:-mllvm -asan-stack=0")
endif()

if(OVERPAINT_SANITIZE STREQUAL "thread" AND TARGET test-ui)
  add_library(clone_as_fork OBJECT ${PROJECT_SOURCE_DIR}/tests/runner/clone_as_fork.cpp)
  target_link_libraries(test-ui PRIVATE clone_as_fork)
endif()
