#include "tests/support/test_factory.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>
#include <utility>

namespace sqlweave::testing {
namespace {

class TextSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit TextSink(std::shared_ptr<std::string> text) : text_(std::move(text)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const spdlog::string_view_t level = spdlog::level::to_string_view(message.level);
    text_->append(level.data(), level.size()).append(": ");
    text_->append(message.payload.data(), message.payload.size()).append("\n");
  }
  void flush_() override {}

  std::shared_ptr<std::string> text_;
};

}  // namespace

std::shared_ptr<spdlog::logger> silent_logger() {
  auto logger = std::make_shared<spdlog::logger>("silent");
  logger->set_level(spdlog::level::off);
  return logger;
}

SessionFactoryBuilder builder_for(const TestDatabase& database, std::string_view contents) {
  SessionFactoryBuilder builder;
  builder.url(database.url()).database_id(std::string(to_string(database.dialect()))).logger(silent_logger());
  if (!contents.empty()) {
    builder.mapper_text(mapper_xml(contents), "test.xml");
  }
  return builder;
}

CapturedLog::CapturedLog(LogLevel level)
    : text_(std::make_shared<std::string>()),
      logger_(std::make_shared<spdlog::logger>("captured", std::make_shared<TextSink>(text_))) {
  logger_->set_level(static_cast<spdlog::level::level_enum>(level));
}

}  // namespace sqlweave::testing
