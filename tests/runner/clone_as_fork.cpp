// QProcess starts a program with a clone that shares the parent's memory. ThreadSanitizer takes
// every clone for a fork, and aborts. This replaces the call with one that really is a fork.
#include <sched.h>

#include <cstdarg>

extern "C" int __interceptor_clone(int (*run)(void*), void* stack, int flags, void* argument, ...);

extern "C" int clone(int (*run)(void*), void* stack, int flags, void* argument, ...) noexcept {
  va_list rest;
  va_start(rest, argument);
  int* pidfd = va_arg(rest, int*);
  va_end(rest);
  return __interceptor_clone(run, stack, flags & ~(CLONE_VM | CLONE_VFORK), argument, pidfd,
                             nullptr, nullptr);
}
