// The one exception that tenfold throws.
#pragma once

#include <stdexcept>
#include <string>

namespace tenfold {

// The numbers are permanent.
enum class ErrorCode {
  kInvalidValue = 1,
  kInvalidAxis = 2,  // out of range; a repeated axis is an invalid value
  kInvalidType = 3,
  kUnsupportedDevice = 4,
  kOutOfMemory = 5,
  kDeviceFailure = 6,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace tenfold
