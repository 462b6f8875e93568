// The steps of a single run, as the stages of a pipeline. A fault of one item is that item's result.
#pragma once

#include <atomic>

#include "app/batch/crew.hpp"
#include "app/batch/ledger.hpp"
#include "app/run/files.hpp"

namespace maxent::batch {

class Worker {
 public:
  /// Hears of each item once its record is stored, from any thread.
  using Listener = std::function<void(Index item, const Result& result, std::span<const std::string> notes)>;

  Worker(const Batch& batch, Ledger& ledger, run::Files& common, Crew& crew, Observer observer, Listener listener);

  std::unique_ptr<Parcel> read(Index item);
  void solve(int lane, Wave wave);
  void write(Parcel& parcel);

 private:
  struct Item;
  void load(Item& item);
  void solve_or_split(Solver& solver, Wave wave);
  void finish(const Item& item, const Result& result, std::span<const std::string> notes = {});

  const Batch& batch_;
  Ledger& ledger_;
  run::Files& common_;
  Crew& crew_;
  Observer observer_;
  Listener listener_;
  std::atomic<bool> has_checked_outputs_ = false;
};

}  // namespace maxent::batch
