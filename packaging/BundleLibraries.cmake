# Installs Qt's plugins, every library that they and the programs need, and those libraries'
# licences. The C and C++ run-time libraries stay the system's.
cmake_policy(PUSH)
cmake_policy(SET CMP0009 NEW)
set(own ${CMAKE_INSTALL_PREFIX}/lib/overpaint)
set(licences ${CMAKE_INSTALL_PREFIX}/share/doc/overpaint/licences/libraries)

set(plugins)
foreach(pattern IN ITEMS platforms/libqxcb platforms/libqoffscreen platforms/libqwayland-generic
    platforminputcontexts/* wayland-shell-integration/libxdg-shell wayland-decoration-client/*
    imageformats/* iconengines/* sqldrivers/libqsqlite tls/libqopensslbackend)
  file(GLOB found ${plugin_folder}/${pattern}.so)
  cmake_path(GET pattern PARENT_PATH kind)
  file(INSTALL ${found} DESTINATION ${own}/plugins/${kind})
  list(APPEND plugins ${found})
endforeach()

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${plugins} ${ssl}
  RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|resolv|stdc\\+\\+|gcc_s|gomp|c10|torch_cpu)\\.so")
set(originals ${plugins})
foreach(library IN LISTS libraries ssl)
  file(REAL_PATH ${library} original)
  cmake_path(GET library FILENAME name)
  file(INSTALL DESTINATION ${own}/libraries TYPE FILE RENAME ${name} FILES ${original})
  list(APPEND originals ${original})
endforeach()

# dpkg knows some files under /lib, and others under /usr/lib.
list(TRANSFORM originals REPLACE "^(/usr)?/lib/" "*/lib/")
execute_process(COMMAND dpkg-query --search ${originals} OUTPUT_VARIABLE owners COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n:]+:amd64" packages "${owners}")
list(REMOVE_DUPLICATES packages)
foreach(package IN LISTS packages)
  string(REPLACE ":amd64" "" package ${package})
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  file(INSTALL ${notice} DESTINATION ${licences}/${package})
endforeach()
file(INSTALL /usr/share/common-licenses DESTINATION ${licences})
execute_process(COMMAND dpkg-query --show ${packages} OUTPUT_FILE $ENV{DESTDIR}${licences}/debian-packages.txt)
cmake_policy(POP)
