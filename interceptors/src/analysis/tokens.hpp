#pragma once

#include <sqlweave/interceptors/analysis/tokens.hpp>
