#pragma once

#include <sqlweave/interceptors/analysis/expressions.hpp>
