// The ordered hash's row kernel, which is the fingerprint's.

namespace tenfold::HWY_NAMESPACE {

template <class Reducer>
void hash_along_rows(const Recipe& recipe, const cpu::Rows& work, const cpu::Stack& stack) {
  const Reducer reducer(recipe);
  const cpu::RunSum run_sum = cpu::run_summer(kTargetIsa);
  const cpu::Rows::Operand& input = work.operands[kInput];
  const int64_t bytes = size_of(recipe.source);
  for (int64_t lane = 0; lane < work.repeats * work.count; ++lane) {
    const std::byte* from =
        input.rows[lane % work.count] + input.offset + lane / work.count * input.step;
    const uint64_t sum =
        run_sum(cpu::KeyTable::unseeded(), from, stack.position * bytes, work.length * bytes);
    push(reducer, stack, stack.bottom.data + lane * kStateBytes<Reducer>, stack.leaves,
         as_state(Lanes<uint64_t, 1>::splat(sum)));
  }
}

}  // namespace tenfold::HWY_NAMESPACE
