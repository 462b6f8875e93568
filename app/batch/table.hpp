// The summary of a batch, for a spreadsheet.
#pragma once

#include "app/batch/batch.hpp"
#include "app/batch/journal.hpp"

namespace maxent::batch {

std::string_view name_of(Status status);

/// CSV, with a row for each item.
std::string summary_table(const Batch& batch, std::span<const Result> results);

}  // namespace maxent::batch
