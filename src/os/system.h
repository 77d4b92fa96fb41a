// What each system answers in its own way: see linux.cc and macos.cc. The rest of os/ is POSIX.
#pragma once

#include <cstddef>

namespace tenfold::os {

// The cores that this process should compute on.
int usable_cores();

// Asks for these bytes, which are whole huge pages, to be backed by such pages. It is only a hint.
void prefer_huge_pages(void* pages, size_t bytes);

// Whether the system grants more memory than it can back.
bool overcommits();

}  // namespace tenfold::os
