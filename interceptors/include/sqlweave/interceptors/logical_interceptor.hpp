#pragma once

#include <sqlweave/interceptors/interceptor.hpp>

namespace sqlweave {

/// The base for an interceptor that must see statements as mappers wrote them. A factory does not start with one after
/// TableSharding, which renames tables and sends some of its statements straight to the database.
class LogicalInterceptor : public Interceptor {};

}  // namespace sqlweave
