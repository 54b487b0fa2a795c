#include "session/src/migration/rows/pace.hpp"

#include <algorithm>
#include <sqlweave/mapper/errors.hpp>
#include <thread>
#include <utility>

namespace sqlweave::migration {

using namespace std::chrono_literals;

Pace::Pace(const Site& site, const Job& job, const JobOptions& options, std::int64_t largest_chunk)
    : site_(&site), job_(&job), options_(&options), rows_before_(job.rows_done), largest_chunk_(largest_chunk) {
  if (options.chunk_rows < 1 || options.rows_per_second < 0) {
    throw UsageError("a chunk needs at least one row, and the rows per second cannot be negative");
  }
  if (options.rows_per_second > 0) {
    constexpr int chunks_per_second = 10;
    largest_chunk_ = std::clamp<std::int64_t>(options.rows_per_second / chunks_per_second, 1, largest_chunk_);
  }
  chunk_rows_ = largest_chunk_;
}

void Pace::advance(bool held_writers) {
  chunk_rows_ = std::min(chunk_rows_ * 2, largest_chunk_);
  report(false);
  Clock::time_point resume = Clock::now();
  if (const Clock::duration turn = (resume - chunk_began_) / 4; held_writers && writers_want(turn)) {
    resume += turn;
  }
  if (options_->rows_per_second > 0) {
    const std::chrono::duration<double> due{static_cast<double>(job_->rows_done - rows_before_) /
                                            static_cast<double>(options_->rows_per_second)};
    resume = std::max(resume, began_ + std::chrono::duration_cast<Clock::duration>(due));
  }
  while (Clock::now() < resume && !stopped()) {
    std::this_thread::sleep_until(std::min(resume, Clock::now() + 50ms));
  }
  chunk_began_ = Clock::now();
}

bool Pace::writers_want(Clock::duration turn) {
  // A writer that waits for SQLite's lock asks every millisecond, and its commit changes the version.
  constexpr auto glance = 3ms;
  if (site_->dialect() != Dialect::sqlite || turn <= glance) {
    return true;
  }
  std::this_thread::sleep_for(glance);
  const auto version = site_->database.query("SELECT * FROM pragma_data_version").at(0).at(0).as<std::int64_t>();
  return std::exchange(data_version_, version) != version;
}

void Pace::report(bool finished) const {
  if (options_->on_progress) {
    options_->on_progress({job_->name, site_->source(), job_->rows_done, job_->rows_total,
                           job_->rows_done - rows_before_, Clock::now() - began_, finished});
  }
}

}  // namespace sqlweave::migration
