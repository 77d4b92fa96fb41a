// Reads a buffer and does as little else as it can: no reduction of those bytes is faster.

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Explicit vectors, because GCC leaves the interleaved loop scalar otherwise. The largest
// alignment is the width of a vector register.
typedef uint64_t Vector __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

enum { kStepBytes = 128, kVectors = kStepBytes / sizeof(Vector) };

struct Share {
  const char* begin;
  size_t steps;  // in each stream
  size_t streams;
  uint64_t total;  // stored so that the compiler must keep the loads
};

// Inlined with a constant `streams`, the inner loops unroll into whole-register additions.
static inline uint64_t add_words(const char* begin, size_t steps, size_t streams) {
  Vector sums[kVectors] = {{0}};
  for (size_t step = 0; step < steps; ++step) {
    for (size_t stream = 0; stream < streams; ++stream) {
      const char* at = begin + (stream * steps + step) * kStepBytes;
      for (size_t i = 0; i < kVectors; ++i) {
        Vector words;
        memcpy(&words, at + i * sizeof words, sizeof words);
        sums[i] += words;
      }
    }
  }
  uint64_t total = 0;
  for (size_t i = 0; i < kVectors; ++i) {
    for (size_t lane = 0; lane < sizeof(Vector) / sizeof total; ++lane) total += sums[i][lane];
  }
  return total;
}

static void* read_share(void* opaque) {
  struct Share* share = opaque;
  share->total = share->streams == 4 ? add_words(share->begin, share->steps, 4)
                                     : add_words(share->begin, share->steps, 1);
  return NULL;
}

// Each thread reads an equal share as 1 or 4 interleaved streams. A remainder of under 512 bytes
// a thread is left unread. Returns 0, or the error from starting a thread.
int read_buffer(const char* data, size_t size, size_t threads, size_t streams) {
  const size_t steps = size / (threads * streams * kStepBytes);
  struct Share shares[threads];
  pthread_t workers[threads];
  for (size_t i = 0; i < threads; ++i) {
    shares[i] = (struct Share){data + i * streams * steps * kStepBytes, steps, streams, 0};
  }
  int error = 0;
  size_t started = 1;
  for (; started < threads; ++started) {
    error = pthread_create(&workers[started], NULL, read_share, &shares[started]);
    if (error) break;
  }
  read_share(&shares[0]);
  for (size_t i = 1; i < started; ++i) pthread_join(workers[i], NULL);
  volatile uint64_t keep = shares[0].total;
  (void)keep;
  return error;
}
