#include "tenant_filter.hpp"

SQLWEAVE_PLUGIN(tenancy::TenantFilter, "TenantFilter")
