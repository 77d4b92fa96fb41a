// Which way a kernel takes through its leaves. Every way gives the same states, but each is quick
// for one kind of value and refuses the others. Real data stays of one kind for long, so the kernel
// keeps to the way that last worked.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tenfold::cpu {

// The bits are the kinds of leaf that a way accepts.
enum class Way : uint8_t {
  kPlain = 1,                     // noise about 0
  kZeros = kPlain | 2,            // that, or nothing but zeros
  kGaps = kZeros | 4,             // those, with NaNs and infinities among them
  kDistant = 8,                   // close to a mean that is far from 0
  kTiny = 16,                     // too small to square
  kMixed = kZeros | kDistant,     // finite, and not tiny
  kPatchy = kGaps | kMixed | 32,  // that, with NaNs and infinities among them
  kAny = kPatchy | kTiny | 64,    // all leaves, slowly
};

class Pace {
 public:
  Way way() const { return way_; }

  void took(int64_t leaves) {
    streak_ += leaves;
    calm_ += leaves;
    credit_ = std::min(credit_ + leaves, 4 * kRefusal);
  }

  // Notes that the present way has refused a leaf. Returns whether refusals are still rare enough
  // to keep this way.
  bool forgives() {
    calm_ = std::min<int64_t>(calm_, 0);
    return (credit_ -= kRefusal) >= 0;
  }

  // took() and forgives() together, for the plain way, where a refusal costs half as much.
  bool took_plainly(int64_t leaves, int64_t refused) {
    credit_ -= kRefusal / 2 * refused;
    took(leaves);
    if (refused > 0) calm_ = std::min<int64_t>(calm_, 0);
    return credit_ >= 0;
  }

  // How many leaves to enter in the plain way before its checks are looked at.
  int outlook() const { return static_cast<int>(std::min<int64_t>(1 + 4 * streak_, 64)); }

  // Whether a whole sheet is likely to be accepted.
  bool is_steady() const { return calm_ >= kCalm; }
  void note_failed_sheet() { calm_ = -8 * kCalm; }

  void turn_to(Way needed) {
    // If the last way was soon refused, the data is of both kinds, so take a way that accepts both.
    // Rows of NaNs are the exception, since they say nothing about the rows that follow.
    if (way_ != Way::kPlain && way_ != Way::kGaps && streak_ < 2 * kRefusal)
      needed = way_for_both(way_, needed);
    stay_ = streak_ < 8 * kRefusal ? std::min(4 * stay_, kLongestStay) : kShortestStay;
    start(needed == way_ ? Way::kAny : needed);
  }

  // A slower way that also accepts plain leaves would never notice that the data is plain again. So
  // it goes back to the plain way after `stay_` leaves.
  void review() {
    const bool is_timed = way_ != Way::kPlain && way_ != Way::kDistant && way_ != Way::kTiny;
    if (is_timed && streak_ >= stay_) start(Way::kPlain);
  }

 private:
  // These are numbers of leaves. One refusal wastes as much time as taking kRefusal leaves in a
  // slower way.
  static constexpr int64_t kRefusal = 6;
  static constexpr int64_t kCalm = 128;
  static constexpr int64_t kShortestStay = 16;
  static constexpr int64_t kLongestStay = 4096;

  void start(Way way) {
    way_ = way;
    streak_ = credit_ = 0;
  }

  static Way way_for_both(Way a, Way b) {
    const auto kinds = static_cast<uint8_t>(a) | static_cast<uint8_t>(b);
    for (const Way way : {Way::kZeros, Way::kGaps, Way::kMixed, Way::kPatchy}) {
      if ((kinds & ~static_cast<uint8_t>(way)) == 0) return way;
    }
    return Way::kAny;
  }

  Way way_ = Way::kPlain;
  int64_t streak_ = 0;  // leaves taken in this way
  int64_t calm_ = 0;    // and since the last refusal
  int64_t credit_ = 0;
  int64_t stay_ = kShortestStay;
};

}  // namespace tenfold::cpu
