// Loaded with LD_PRELOAD, this turns a program into a server that runs its main() once for each
// call, in a forked child. LibTorch takes about 0.5 s to load and unload, which is longer than most
// tests' commands take, and the children share one load. fork_server.py is the client.
//
// A call is a list of strings on standard input, each ending in a zero byte: the working folder,
// the files for standard output and standard error, then the arguments and the environment, each
// after its count. The reply is a line with the child's status, as waitpid gives it.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

/// Exits when the client closes the pipe.
char* read_string() {
  char* text = nullptr;
  size_t capacity = 0;
  if (getdelim(&text, &capacity, '\0', stdin) < 0) _exit(0);
  return text;
}

/// Appends strings and a null pointer to `list`, and returns how many strings there were.
int read_list(char** list) {
  const auto count = static_cast<int>(std::strtol(read_string(), nullptr, 10));
  for (int at = 0; at < count; ++at) list[at] = read_string();
  list[count] = nullptr;
  return count;
}

void redirect(int descriptor, const char* path, int flags) {
  const int file = open(path, flags);
  if (file < 0 || dup2(file, descriptor) < 0) std::abort();
  close(file);
}

/// Runs after the program's own destructors, and skips those of its libraries.
void exit_at_once(int status, void* /*unused*/) {
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

/// The C library's entry point, which is called once the shared libraries are initialised.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __libc_start_main(void* main, int /*argc*/, char** /*argv*/, void* init, void* fini,
                                 void* /*library_destructors*/, void* stack_end) {
  const auto real =
      reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  // As the kernel lays them out, the environment follows the arguments.
  static char* strings[1 << 16];
  while (true) {
    const char* folder = read_string();
    const char* output = read_string();
    const char* errors = read_string();
    const int argc = read_list(strings);
    read_list(strings + argc + 1);
    const pid_t child = fork();
    if (child == 0) {
      if (chdir(folder) != 0) std::abort();
      redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
      redirect(STDOUT_FILENO, output, O_WRONLY);
      redirect(STDERR_FILENO, errors, O_WRONLY);
      environ = strings + argc + 1;
      on_exit(exit_at_once, nullptr);
      return real(main, argc, strings, init, fini, nullptr, stack_end);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) std::abort();
    dprintf(STDOUT_FILENO, "%d\n", status);
  }
}
