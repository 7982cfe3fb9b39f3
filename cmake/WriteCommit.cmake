# Runs at every build, and changes `output` only when the commit has changed.
execute_process(COMMAND git -C ${source} describe --always --dirty --exclude=*
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${output} CONTENT [[
#include "base/version.h"

std::string overpaint::version_text() { return "@version@, commit @commit@, @libraries@"; }
]] @ONLY)
