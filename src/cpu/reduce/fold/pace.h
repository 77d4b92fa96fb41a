// Which way a kernel takes through its leaves. Every way gives the same states, but each is quick
// for one kind of value and refuses the others. Real data stays of one kind for long, so the kernel
// keeps to the way that last worked.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace tenfold::cpu {

// The bits are the kinds of leaf that a way accepts.
enum class Way : uint8_t {
  kPlain = 1,                            // noise about 0
  kZeros = kPlain | 2,                   // that, or nothing but zeros
  kGaps = kZeros | 4,                    // those, with NaNs and infinities among them
  kDistant = 8,                          // close to a mean that is far from 0
  kTiny = 16,                            // too small to square
  kMixed = kZeros | kDistant,            // finite, and not tiny
  kAny = kGaps | kDistant | kTiny | 32,  // all leaves, slowly
};

class Pace {
 public:
  Way way() const { return way_; }

  // How many of these leaves to take before asking for the way again.
  int allows(int leaves) const {
    return is_on_leave() && left_ > 0 ? static_cast<int>(std::min<int64_t>(leaves, left_)) : leaves;
  }

  void took(int64_t leaves) {
    streak_ += leaves;
    left_ -= leaves;
  }

  // Goes back to the plain way if it is time to try that again.
  void review() {
    if (!is_on_leave() || left_ > 0) return;
    way_ = Way::kPlain;
    streak_ = 0;
  }

  // The present way has refused a leaf, which is of this kind.
  void turn_to(Way needed) {
    const bool is_common = streak_ < kRare;
    stay_ = is_common ? std::min(4 * stay_, kLongestStay) : 1;
    left_ = stay_;
    streak_ = 0;
    way_ = is_common && way_ != Way::kPlain ? way_for_both(way_, needed) : needed;
  }

 private:
  // A refusal costs about as much as this many leaves lose on a slower way.
  static constexpr int kRare = 4;
  static constexpr int kLongestStay = 1024;

  static Way way_for_both(Way a, Way b) {
    const auto kinds = static_cast<uint8_t>(a) | static_cast<uint8_t>(b);
    for (const Way way : {Way::kZeros, Way::kGaps, Way::kMixed}) {
      if ((kinds & ~static_cast<uint8_t>(way)) == 0) return way;
    }
    return Way::kAny;
  }

  // A slower way that accepts plain leaves would never notice that they are back.
  bool is_on_leave() const {
    return way_ != Way::kPlain && way_ != Way::kDistant && way_ != Way::kTiny;
  }

  Way way_ = Way::kPlain;
  int64_t streak_ = 0;  // leaves taken in this way
  int stay_ = 4;        // how long the last stay on a slower way was
  int64_t left_ = 0;
};

}  // namespace tenfold::cpu
