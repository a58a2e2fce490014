#pragma once

#include <stdexcept>

namespace warpstep {

/// Every message says where, what is wrong, and what to do about it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad input, found before anything ran or was written. The command line exits with 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A run that began and cannot go on. The command line exits with 1.
class RunError : public Error {
 public:
  using Error::Error;
};

}  // namespace warpstep
