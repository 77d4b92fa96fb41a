#include "os/threads.h"

#include <pthread.h>

#include <csignal>
#include <exception>
#include <thread>

namespace tenfold::os {

// A new thread inherits the signal mask of the one that starts it.
bool start_background_thread(void (*run)(void*), void* closure) {
  sigset_t blocked;
  sigset_t saved;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &saved);
  bool started = true;
  try {
    std::thread(run, closure).detach();
  } catch (const std::exception&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &saved, nullptr);
  return started;
}

bool on_fork_in_child(void (*handler)()) { return pthread_atfork(nullptr, nullptr, handler) == 0; }

}  // namespace tenfold::os
