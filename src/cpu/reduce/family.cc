// Compiles the kernels of one family of reducers, TENFOLD_FAMILY, for every target. The build
// compiles this file once per family.
#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/copy.h"
#include "cpu/hash/run_sum.h"
#include "cpu/reduce/edge.h"
#include "cpu/reduce/kernels.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/family.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#define TENFOLD_TARGET HWY_NAMESPACE
// clang-format off
#include "cpu/lanes-inl.h"
#include "cpu/transpose-inl.h"
#include "reducers/all-inl.h"
#include "cpu/reduce/load-inl.h"
#include "cpu/reduce/columns-inl.h"
#include "cpu/reduce/across_rows-inl.h"
#include "cpu/reduce/along_rows-inl.h"
#include "cpu/reduce/search_rows-inl.h"
#include "cpu/reduce/hash_rows-inl.h"
#include "cpu/reduce/states-inl.h"
// clang-format on

namespace tenfold::HWY_NAMESPACE {
namespace {

constexpr Family kFamily = Family::TENFOLD_FAMILY;

template <class Reducer, Field kField>
constexpr cpu::Kernels::Finish finisher() {
  if constexpr (Gives<Reducer, kField>) return finish_states<Reducer, kField>;
  return nullptr;
}

template <class Reducer, int... kNumbers>
constexpr auto finishers(std::integer_sequence<int, kNumbers...> /*fields*/) {
  return std::array{finisher<Reducer, static_cast<Field>(kNumbers)>()...};
}

template <class Format, class Reducer>
constexpr cpu::Kernels make_kernels() {
  using State = OneState<Reducer>;
  cpu::Kernels kernels{.columns = reduce_columns<Format, Reducer>,
                       .across_rows = reduce_across_rows<Format, Reducer>,
                       .along_rows = nullptr,
                       .scan_rows = nullptr,
                       .merge = merge_states<Reducer>,
                       .move = nullptr,
                       .finish = finishers<Reducer>(std::make_integer_sequence<int, kFields>()),
                       .planes = State::kSize,
                       .state_bytes = kStateBytes<Reducer>,
                       .column_lanes = Along<typename Reducer::Input>::kCount,
                       .row_lanes = Across<typename Reducer::Input>::kCount};
  if constexpr (requires(Reducer reducer) { reducer.rank(Scalar<typename Reducer::Input>{}); }) {
    kernels.along_rows = search_along_rows<Reducer>;
    kernels.scan_rows = search_across_rows<Reducer>;
  } else if constexpr (kFamily == Family::kOrderedHash) {
    kernels.along_rows = hash_along_rows<Reducer>;
  } else if constexpr (!Reducer::kOrdered && Reducer::kParts == 1) {
    kernels.along_rows = reduce_along_rows<Reducer>;
  }
  if constexpr (requires(Reducer reducer) { reducer.moved(State{}, 0); }) {
    kernels.move = move_states<Reducer>;
  }
  return kernels;
}

struct FindKernels {
  template <class Format, class Reducer>
  const cpu::Kernels* operator()(Format /*format*/, std::type_identity<Reducer> /*type*/) const {
    static constexpr cpu::Kernels kKernels = make_kernels<Format, Reducer>();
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
