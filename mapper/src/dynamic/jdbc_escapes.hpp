#pragma once

#include "mapper/src/dynamic/form.hpp"

namespace sqlweave::dynamic {

/// Writes `{fn ...}`, `{d ...}`, `{t ...}`, `{ts ...}`, `{escape ...}`, `{oj ...}` and `{limit ...}` in the text's
/// dialect, as a JDBC driver does. `{call ...}` is left for the driver, and everything for a text that has no dialect.
void translate_jdbc_escapes(Form::Part& part);

}  // namespace sqlweave::dynamic
