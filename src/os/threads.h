// What the library asks the system about threads.
#pragma once

namespace tenfold::os {

// Starts a detached thread that receives no signals but its own faults, since signals for the
// process belong to the host's threads. Returns false if the system has no more threads to give.
bool start_background_thread(void (*run)(void*), void* closure);

// Has every child that is forked from now on call the handler first. Returns false on failure.
bool on_fork_in_child(void (*handler)());

}  // namespace tenfold::os
