#pragma once

#include <sqlweave/interceptors/analysis/syntax.hpp>
