#include "cpu/sort/sort.h"

#include "cpu/sort/partition.h"
#include "cpu/sort/ties.h"

namespace tenfold::cpu {

SortedKeys::SortedKeys(const ItemKeys& keys, const Window& window, const Team& team)
    : records_(2 * keys.count, team.context),
      heads_(keys.count, team.context),
      segment_{records_.data(), heads_.data(), keys.count, RecordLayout(keys.count)},
      window_(segment_.layout.fit(window)),
      holds_keys_(window_.is_exact() && keys.format.words == 1) {
  sort_first_word(keys, window_, segment_, team);
  break_ties(keys, window_.is_exact() ? 1 : 0, segment_, spare(), team);
}

}  // namespace tenfold::cpu
