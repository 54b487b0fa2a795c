#pragma once

#include <sqlweave/mapper/errors.hpp>
#include <sqlweave/mapper/function_ref.hpp>
#include <stdexcept>

namespace sqlweave::testing {

/// The error that `work` must throw.
inline DatabaseError failure_of(FunctionRef<void()> work) {
  try {
    work();
  } catch (const DatabaseError& error) {
    return error;
  }
  throw std::logic_error("the statement did not fail");
}

}  // namespace sqlweave::testing
