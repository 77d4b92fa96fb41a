// The threads of a launch all have room for its longest output. So groups are sorted into classes
// of like length, and each class has launches of its own.
#include "gpu/groups.h"

#include <bit>
#include <numeric>
#include <vector>

#include "core/order.h"
#include "gpu/passes.h"
#include "gpu/transfer.h"
#include "gpu/unproved.h"

namespace tenfold::gpu {
namespace {

// Class 0 has the empty groups, class 1 those of a leaf, and each further one is four times as
// long.
constexpr int kClasses = 32;

int class_of(int64_t length) {
  if (length == 0) return 0;
  const auto doublings =
      static_cast<int>(std::bit_width(static_cast<uint64_t>(length - 1) / kLeaf));
  return 1 + (doublings + 1) / 2;
}

struct Classes {
  Classes(const Groups& groups, std::pmr::memory_resource* memory) : members(groups.count, memory) {
    for (int64_t group = 0; group < groups.count; ++group) {
      const int64_t length = groups.length_of(group);
      ++starts[class_of(length) + 1];
      longest[class_of(length)] = std::max(longest[class_of(length)], length);
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    auto next = starts;
    for (int64_t group = 0; group < groups.count; ++group)
      members[next[class_of(groups.length_of(group))]++] = group;
  }

  std::pmr::vector<int64_t> members;
  std::array<int64_t, kClasses + 1> starts{};
  std::array<int64_t, kClasses> longest{};
};

template <class T>
const T* upload(Session& session, const T* values, int64_t count) {
  T* copy = session.scratch<T>(count);
  session.copy_and_wait(copy, values, count * sizeof(T));
  return copy;
}

Runs runs_of(Session& session, const Plan& plan, const Recipe& recipe, const int32_t* order,
             bool has_empty_groups) {
  const Groups& groups = *plan.groups;
  Runs runs{.starts = upload(session, groups.starts, groups.count + 1),
            .order = order,
            .labels = nullptr,
            .width = plan.outputs,
            .has_values = nullptr,
            .fills = groups.fills};
  if (has_empty_groups || groups.fills) {
    const Dims all{plan.outputs_of_all_groups()};
    runs.has_values = session.scratch<bool>(all[0]);
    const std::byte no{0};
    fill(session, Operand({runs.has_values, DType::kBool, all}, "out"), &no);
  }
  if (!recipe.keyed()) return runs;
  std::vector<uint64_t> labels(groups.count);
  for (int64_t group = 0; group < groups.count; ++group)
    labels[group] = label_of_slice(recipe.input, groups.length_of(group));
  runs.labels = upload(session, labels.data(), groups.count);
  return runs;
}

void write_blanks(Session& session, const Plan& plan, const Recipe& recipe, size_t result,
                  const Runs& runs) {
  session.with_own_scratch([&] {
    const DType dtype = recipe.result_list[result].dtype;
    TransferJob job = transfer_to(session, plan.kept.span(), plan.targets[result], dtype, dtype);
    job.constant = std::bit_cast<Bits>(plan.groups->blanks[result]);
    job.unless = runs.has_values;
    session.launch(session.kernels().transfer, job);
  });
}

}  // namespace

bool reduce_groups(Session& session, const Plan& plan, const Recipe& recipe, const int32_t* order,
                   std::pmr::memory_resource* host_memory) {
  const Plan whole = plan.with_axis_of_groups();
  ReduceJob job = begin_job(session, whole, recipe);
  const Classes classes(*plan.groups, host_memory);
  job.runs = runs_of(session, plan, recipe, order, classes.starts[1] > 0);
  const int64_t* members = upload(session, classes.members.data(), plan.groups->count);
  for (int i = 1; i < kClasses; ++i) {
    job.groups = members + classes.starts[i];
    job.outputs = (classes.starts[i + 1] - classes.starts[i]) * plan.outputs;
    job.length = classes.longest[i];
    if (job.outputs > 0) session.with_own_scratch([&] { run_passes(session, whole, recipe, job); });
  }
  cast_results(session, whole, recipe, job);
  // From the last, so that an index is in range before its value is fetched.
  for (size_t result = recipe.result_count; result-- > 0;) {
    if (recipe.result_list[result].field == Field::kFound)
      fetch_found(session, whole, recipe, job.reduced);
    if (job.runs.has_values != nullptr) write_blanks(session, whole, recipe, result, job.runs);
  }
  if (has_met_nan(session, job)) return false;
  if (recipe.family == Family::kExact) settle_unproved(session, whole, recipe, job.runs);
  return true;
}

}  // namespace tenfold::gpu
