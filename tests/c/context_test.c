// Calls run on the host's threads and in the host's memory.
#define _POSIX_C_SOURCE 200809L

#include <pthread.h>

#include "support.h"

enum { kThreads = 3, kLength = 1 << 20 };

typedef struct {
  tenfold_task task;
  void* closure;
  int index;
} Job;

static void* run_job(void* pointer) {
  const Job* job = pointer;
  job->task(job->closure, job->index);
  return NULL;
}

// The executor is the most tasks that it has been given at once.
static void run_on_new_threads(void* executor, int count, tenfold_task task, void* closure) {
  int* widest = executor;
  if (count > *widest) *widest = count;
  EXPECT(count <= kThreads);
  Job jobs[kThreads];
  pthread_t threads[kThreads];
  for (int i = 0; i < count; ++i) {
    jobs[i] = (Job){task, closure, i};
    EXPECT(pthread_create(threads + i, NULL, run_job, jobs + i) == 0);
  }
  for (int i = 0; i < count; ++i) EXPECT(pthread_join(threads[i], NULL) == 0);
}

typedef struct {
  int64_t allocations_left;
  size_t misalignment;
  size_t held;
} Heap;

static void* allocate(void* allocator, size_t bytes, size_t alignment) {
  Heap* heap = allocator;
  EXPECT(bytes > 0 && bytes % alignment == 0);
  if (heap->allocations_left-- <= 0) return NULL;
  void* data = NULL;
  EXPECT(posix_memalign(&data, alignment < 16 ? 16 : alignment, bytes + heap->misalignment) == 0);
  heap->held += bytes;
  return (char*)data + heap->misalignment;
}

static void deallocate(void* allocator, void* data, size_t bytes, size_t alignment) {
  Heap* heap = allocator;
  EXPECT(bytes % alignment == 0);
  heap->held -= bytes;
  free((char*)data - heap->misalignment);
}

static tenfold_context using_heap(Heap* heap) {
  return (tenfold_context){.struct_size = sizeof(tenfold_context),
                           .threads = 1,
                           .allocate = allocate,
                           .deallocate = deallocate,
                           .allocator = heap};
}

static int32_t ids[kLength];

static void test_executor(void) {
  const tenfold_view x = VIEW(ids, TENFOLD_INT32, kLength);
  int64_t total = 0;
  const tenfold_mutable_view out = out_of(&total, TENFOLD_INT64, NULL, 0);
  int widest = 0;
  tenfold_context context = {.struct_size = sizeof context,
                             .concurrency = kThreads,
                             .run = run_on_new_threads,
                             .executor = &widest};
  SUCCEEDS(tenfold_reduce_into(TENFOLD_SUM, &x, &out, 1, NULL, &context));
  EXPECT(total == (int64_t)kLength / 4 * (0 + 1 + 2 + 3) && widest == kThreads);

  widest = 0;
  context.threads = 2;
  SUCCEEDS(tenfold_reduce_into(TENFOLD_SUM, &x, &out, 1, NULL, &context));
  EXPECT(widest == 2);

  context.concurrency = 0;
  FAILS(TENFOLD_INVALID_VALUE,
        "concurrency:", tenfold_reduce_into(TENFOLD_SUM, &x, &out, 1, NULL, &context));
}

static void test_each_allocation_may_fail(void) {
  const tenfold_view x = VIEW(ids, TENFOLD_INT32, 4000);
  tenfold_tensor* got[2] = {NULL, NULL};
  Heap heap = {0};
  int64_t allowed = 0;
  for (;; ++allowed) {
    heap.allocations_left = allowed;
    const tenfold_context context = using_heap(&heap);  // a tensor outlives this struct
    const tenfold_status status = tenfold_unique(&x, NULL, &context, got, NULL, NULL, got + 1);
    if (status == TENFOLD_OK) break;
    EXPECT(status == TENFOLD_OUT_OF_MEMORY && heap.held == 0 && !got[0] && !got[1]);
  }
  EXPECT(allowed >= 2 && heap.held > 0);
  EXPECT_TENSOR(got[0], TENFOLD_INT32, int32_t, 0, 1, 2, 3);
  EXPECT_TENSOR(got[1], TENFOLD_INT64, int64_t, 1000, 1000, 1000, 1000);
  EXPECT(heap.held == 0);
}

static void test_unusual_allocations(void) {
  const tenfold_view nothing = VIEW(NULL, TENFOLD_INT32, 0, 3);
  const tenfold_options rows = {.struct_size = sizeof rows, .axes = DIMS(1), .axis_count = 1};
  Heap heap = {.allocations_left = INT64_MAX};
  const tenfold_context context = using_heap(&heap);
  tenfold_tensor* got = NULL;
  SUCCEEDS(tenfold_reduce(TENFOLD_SUM, &nothing, &rows, &context, &got, 1));
  EXPECT(contents(got).rank == 1 && contents(got).shape[0] == 0);
  tenfold_tensor_free(got);

  heap.misalignment = 8;
  FAILS(TENFOLD_INVALID_VALUE,
        "allocate:", tenfold_reduce(TENFOLD_SUM, &nothing, NULL, &context, &got, 1));
  EXPECT(heap.held == 0);
}

typedef struct Workspace {
  char* next;
  char* end;
} Workspace;

static void* bump(void* state, size_t bytes, size_t alignment) {
  Workspace* workspace = state;
  const size_t padding = -(uintptr_t)workspace->next % alignment;
  if (padding + bytes > (size_t)(workspace->end - workspace->next)) return NULL;
  workspace->next += padding + bytes;
  return workspace->next - bytes;
}

static void keep(void* state, void* data, size_t bytes, size_t alignment) {
  (void)state, (void)data, (void)bytes, (void)alignment;
}

// As cuDNN's AMAX is called: a workspace of a size that is known beforehand, and 32-bit indices.
static void test_workspace(void) {
  tenfold_view x = VIEW(NULL, TENFOLD_INT32, kLength);
  size_t bytes = 0;
  SUCCEEDS(tenfold_scratch_size(TENFOLD_ABSMAX_WITH_INDEX, &x, NULL, NULL, &bytes));
  char* memory = malloc(bytes);
  Workspace workspace = {memory, memory + bytes};
  const tenfold_context context = {
      .struct_size = sizeof context, .allocate = bump, .deallocate = keep, .allocator = &workspace};
  uint32_t value = 0;
  uint32_t index = 0;
  const tenfold_mutable_view outs[] = {
      {.struct_size = sizeof outs[0], .data = &value, .dtype = TENFOLD_UINT32},
      {.struct_size = sizeof outs[0], .data = &index, .dtype = TENFOLD_UINT32}};
  x.data = ids;
  SUCCEEDS(tenfold_reduce_into(TENFOLD_ABSMAX_WITH_INDEX, &x, outs, 2, NULL, &context));
  EXPECT(value == 3 && index == 3 && workspace.next > memory);
  free(memory);

  const tenfold_options narrow = {
      .struct_size = sizeof narrow, .has_index_dtype = 1, .index_dtype = TENFOLD_INT32};
  tenfold_tensor* got[2] = {NULL, NULL};
  SUCCEEDS(tenfold_reduce(TENFOLD_MAX_WITH_INDEX, &x, &narrow, NULL, got, 2));
  EXPECT_TENSOR(got[0], TENFOLD_INT32, int32_t, 3);
  EXPECT_TENSOR(got[1], TENFOLD_INT32, int32_t, 3);
}

static void test_settings(void) {
  int32_t threads = 0;
  SUCCEEDS(tenfold_set_num_threads(5));
  SUCCEEDS(tenfold_get_num_threads(&threads));
  EXPECT(threads == 5);

  const char* isa = NULL;
  const tenfold_context capped = {.struct_size = sizeof capped, .isa = "baseline"};
  SUCCEEDS(tenfold_active_isa(&capped, &isa));
  EXPECT(strcmp(isa, "baseline") == 0 || strcmp(isa, "neon") == 0);
}

int main(void) {
  for (int32_t i = 0; i < kLength; ++i) ids[i] = i % 4;
  test_executor();
  test_workspace();
  test_each_allocation_may_fail();
  test_unusual_allocations();
  test_settings();
  return 0;
}
