// Compiles the kernels of one family of reducers, TENFOLD_FAMILY, for every target. The build
// compiles this file once per family.
#include <algorithm>
#include <climits>
#include <cstring>
#include <limits>
#include <utility>

#include "core/filler.h"
#include "cpu/copy.h"
#include "cpu/hash/run_sum.h"
#include "cpu/reduce/fold/pace.h"
#include "cpu/reduce/kernels/edge.h"
#include "cpu/reduce/kernels/kernels.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/kernels/family.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tenfold::HWY_NAMESPACE {
constexpr Family kFamily = Family::TENFOLD_FAMILY;
}  // namespace tenfold::HWY_NAMESPACE

#define TENFOLD_TARGET HWY_NAMESPACE
// clang-format off
#include "cpu/lanes-inl.h"
#include "cpu/transpose-inl.h"
#include "cpu/stash-inl.h"
#include "cpu/stream-inl.h"
#include "reducers/all-inl.h"
#include "cpu/reduce/fold/sheet-inl.h"
#include "cpu/reduce/fold/moment_sheet-inl.h"
#include "cpu/reduce/fold/sum_sheet-inl.h"
#include "cpu/reduce/fold/enter-inl.h"
#include "cpu/reduce/load/elements-inl.h"
#include "cpu/reduce/load/totals-inl.h"
#include "cpu/reduce/load/turns-inl.h"
#include "cpu/reduce/load/direct-inl.h"
#include "cpu/reduce/load/skip-inl.h"
#include "cpu/reduce/load/flagged-inl.h"
#include "cpu/reduce/load/skipping-inl.h"
#include "cpu/reduce/fold/tree-inl.h"
#include "cpu/reduce/kernels/listed-inl.h"
#include "cpu/reduce/kernels/columns-inl.h"
#include "cpu/reduce/kernels/across_rows-inl.h"
#include "cpu/reduce/kernels/along_rows-inl.h"
#include "cpu/reduce/kernels/in_order-inl.h"
#include "cpu/reduce/kernels/search_rows-inl.h"
#include "cpu/reduce/kernels/short_extremes-inl.h"
#include "cpu/reduce/kernels/along_skipping-inl.h"
#include "cpu/reduce/kernels/hash_rows-inl.h"
#include "cpu/reduce/kernels/whole_exp-inl.h"
#include "cpu/reduce/kernels/few-inl.h"
#include "cpu/reduce/kernels/runs-inl.h"
#include "cpu/reduce/kernels/states-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

constexpr bool kFinishesVectors = kFamily == Family::kSum || kFamily == Family::kProduct ||
                                  kFamily == Family::kMoments || kFamily == Family::kExtreme ||
                                  kFamily == Family::kSearch;
// Whether padding is all that a leaf needs to know of its length. The complex variance needs more.
constexpr bool kPadsRuns = kFamily != Family::kStats && kFamily != Family::kOrderedHash &&
                           kFamily != Family::kComplex && kFamily != Family::kWeighted;
// Few x86 processors lack AVX2, so the baseline gets only the general kernels, to save build time.
constexpr bool kHasAllKernels = HWY_TARGET != HWY_SSE4;

template <class Reducer>
concept HoldsPositions = requires(Reducer reducer) {
  reducer.moved(OneState<Reducer>{}, 0);
};

template <class Reducer, Field kField>
constexpr cpu::Kernels::Finish finisher() {
  if constexpr (Gives<Reducer, kField>) return finish_states<Reducer, kField>;
  return nullptr;
}

template <class Reducer, int... kNumbers>
constexpr auto finishers(std::integer_sequence<int, kNumbers...> /*fields*/) {
  return std::array{finisher<Reducer, static_cast<Field>(kNumbers)>()...};
}

// The kernels that every loader has.
template <class Loader>
constexpr cpu::Kernels common_kernels() {
  using Reducer = typename Loader::Reducer;
  using State = OneState<Reducer>;
  cpu::Kernels kernels{.columns = reduce_columns<Loader>,
                       .merge = merge_states<Reducer>,
                       .merge_pairs = merge_pairs<Reducer>,
                       .finish = finishers<Reducer>(std::make_integer_sequence<int, kFields>()),
                       .planes = State::kSize,
                       .state_bytes = kStateBytes<Reducer>,
                       .column_lanes = Along<typename Reducer::Input>::kCount,
                       .row_lanes = Across<typename Reducer::Input>::kCount};
  kernels.on_rows(cpu::RowKernel::kAcross) = reduce_across_rows<Loader>;
  if constexpr (Loader::kFillsSheets) kernels.sheet_bytes = sizeof(ColumnSheet<Loader>);
  if constexpr (HoldsPositions<Reducer>) kernels.move = move_states<Reducer>;
  return kernels;
}

template <class Loader>
constexpr cpu::Kernels skipping_kernels() {
  cpu::Kernels kernels = common_kernels<Loader>();
  if constexpr (kFamily == Family::kSearch) {
    kernels.on_rows(cpu::RowKernel::kAlong) = along_rows_skipping<SearchOfRow<Loader>>;
  } else if constexpr (kFamily == Family::kExtreme) {
    kernels.on_rows(cpu::RowKernel::kAlong) = along_rows_skipping<StateOfRow<Loader>>;
  } else if constexpr (kFamily == Family::kInteger) {
    kernels.on_rows(cpu::RowKernel::kAlong) = along_rows_skipping<CountOfRow<Loader>>;
  }
  kernels.long_row_bytes = 2048;  // the copy of a row's end has to be paid for
  return kernels;
}

template <class Loader>
[[maybe_unused]] constexpr cpu::Kernels kSkippingKernels = skipping_kernels<Loader>();

template <class Format, class Reducer>
constexpr cpu::Kernels direct_kernels() {
  using enum cpu::RowKernel;
  using Loader = DirectLoader<Format, Reducer>;
  cpu::Kernels kernels = common_kernels<Loader>();
  if constexpr (kFamily == Family::kSearch) {
    kernels.on_rows(kAlong) = search_along_rows<Reducer>;
    kernels.on_rows(kScan) = search_across_rows<Reducer>;
    kernels.shortest_scan = kLeaf;
    kernels.longest_scan = cpu::kMaxScan;
    kernels.long_row_bytes = 512;  // it has more to do at the end of each row
  } else if constexpr (kFamily == Family::kOrderedHash) {
    kernels.on_rows(kAlong) = hash_along_rows<Reducer>;
  } else if constexpr (Reducer::kParts == 1 && !Reducer::kOrdered) {
    kernels.on_rows(kAlong) = reduce_along_rows<Format, Reducer>;
    // The route leaves such rows to AVX2 where there is AVX-512.
    if constexpr (kFamily == Family::kExtreme && !kOutrunsAcross && kHasAllKernels) {
      kernels.on_rows(kScan) = extremes_of_short_rows<Reducer>;
      // Turning narrow floats into keys has a fixed cost, which rows of a single vector do not
      // repay.
      constexpr bool kMakesKeys = std::is_same_v<Reducer, Range<typename Reducer::Input, true>>;
      kernels.shortest_scan = (kMakesKeys ? 2 : 1) * kernels.row_lanes;
      kernels.longest_scan = INT_MAX;
      kernels.long_row_bytes = 2048;
    }
  } else if constexpr (Reducer::kParts == 1 && kFamily != Family::kWeighted &&
                       (kOutrunsAcross || !HoldsPositions<Reducer>)) {
    kernels.on_rows(kInOrder) = reduce_rows_in_order<Loader>;
    kernels.in_order_length = in_order_length<Loader>();
  }
  return kernels;
}

template <class Format, class Reducer>
[[maybe_unused]] constexpr cpu::Kernels kDirectKernels = direct_kernels<Format, Reducer>();

template <class Format, class Reducer>
constexpr cpu::Kernels all_kernels() {
  cpu::Kernels kernels = direct_kernels<Format, Reducer>();
  if constexpr (std::is_same_v<Format, Plain<float>> && kHasAllKernels) {
    if constexpr (kFamily == Family::kSum) {  // the recipe itself reads 16 bits in place
      using InRange = SumInRange<typename Reducer::Summand>;
      kernels.narrow[2] = &kDirectKernels<Minifloat<cpu::kNarrowFloats[2]>, InRange>;
      kernels.narrow[3] = &kDirectKernels<Minifloat<cpu::kNarrowFloats[3]>, InRange>;
    } else if constexpr (kFamily == Family::kProduct || kFamily == Family::kLogSumExp ||
                         kFamily == Family::kExact) {
      using InRange = std::conditional_t<kFamily == Family::kProduct, ProductInRange, Reducer>;
      kernels.narrow[0] = &kDirectKernels<Minifloat<cpu::kNarrowFloats[0]>, InRange>;
      kernels.narrow[1] = &kDirectKernels<Minifloat<cpu::kNarrowFloats[1]>, Reducer>;
    }
  }
  // Bochs, which tests AVX-512 on other hosts, rejects a gather through one of the upper 16
  // registers.
  if constexpr (std::is_same_v<Reducer, LogSumExp<double>> && kHasAllKernels && kVectorBytes < 64) {
    kernels.of_integers = &kDirectKernels<Format, LogSumExp<double, ScaledExpOfWhole>>;
  }
  if constexpr (kReadsFloats<Reducer> && kFamily != Family::kWeighted && kHasAllKernels) {
    kernels.skipping = &kSkippingKernels<SkippingLoader<Format, Reducer>>;
  }
  if constexpr (kPadsRuns && kHasAllKernels) {
    kernels.runs = reduce_runs<Format, Reducer>;
    kernels.run_lanes = RunLanes<Reducer>::kCount;
  }
  if constexpr (kFinishesVectors && kIsPlain<Format> && Reducer::kParts == 1 && kHasAllKernels) {
    kernels.few_in_columns = reduce_few_in_columns<Reducer>;
    if constexpr (sizeof(typename Reducer::Input) >= 4)
      kernels.few_in_rows = reduce_few_in_rows<Reducer>;
  }
  return kernels;
}

struct FindKernels {
  template <class Format, class Reducer>
  const cpu::Kernels* operator()(Format /*format*/, std::type_identity<Reducer> /*type*/) const {
    static constexpr cpu::Kernels kKernels = all_kernels<Format, Reducer>();
    return &kKernels;
  }
};

const cpu::Kernels* find_kernels(const Recipe& recipe) {
  return with_reducer(FamilyTag<kFamily>{}, recipe, FindKernels{});
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

template <>
const cpu::Kernels& cpu::family_kernels<Family::TENFOLD_FAMILY>(const Recipe& recipe, Isa isa) {
  return *TENFOLD_FOR_ISA(isa, find_kernels)(recipe);
}

}  // namespace tenfold
#endif
