// OpenMP's workers spin for milliseconds while they wait, and so starve each other whenever another
// program has one of the cores. libgomp reads the variable that limits this before `main` begins.
#include <sys/auxv.h>
#include <unistd.h>

#include <string_view>
#include <vector>

namespace {

/// Starts the program again with the variable set, unless the user has chosen how workers wait.
void limit_spinning(int /*count*/, char** arguments, char** variables) {
  std::vector<const char*> all{"GOMP_SPINCOUNT=1000"};
  for (char** variable = variables; *variable; ++variable) {
    const std::string_view text = *variable;
    if (text.starts_with("GOMP_SPINCOUNT=") || text.starts_with("OMP_WAIT_POLICY=")) return;
    all.push_back(*variable);
  }
  all.push_back(nullptr);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the path's address as a number.
  const auto* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  execve(program, arguments, const_cast<char* const*>(all.data()));
}

/// The loader calls this before it initialises any library, so starting again costs little.
[[gnu::section(".preinit_array"), gnu::used]] const auto kLimitSpinning = limit_spinning;

}  // namespace
