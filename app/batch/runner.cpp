#include "app/batch/runner.hpp"

#include <fmt/format.h>

#include <future>

#include "app/batch/clashes.hpp"
#include "app/batch/contact_sheet.hpp"
#include "app/batch/shared_choice.hpp"
#include "app/batch/table.hpp"
#include "app/batch/worker.hpp"
#include "app/formats/image_file.hpp"
#include "app/run/settings.hpp"
#include "solver/parallel.hpp"

namespace maxent::batch {
namespace {

namespace fs = std::filesystem;

/// The summary has the notes of every item.
constexpr std::size_t most_notes_said = 10;

/// A kill can leave a half-written file under its temporary name. A recent one may be another process's.
void remove_abandoned_files(const std::set<Path>& folders) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code ignored;
  for (const Path& folder : folders) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with(".maxent-") || !name.ends_with(".part")) continue;
      if (entry.last_write_time(ignored) < long_ago) fs::remove(entry, ignored);
    }
  }
}

class Runner {
 public:
  Runner(const config::Config& job, const Path& job_path, const Shard& shard, bool is_dry_run, const Events& events)
      : shard_(shard),
        is_dry_run_(is_dry_run),
        events_(events),
        common_(job),
        // The devices start while the files are listed and examined.
        starting_(std::async(is_dry_run ? std::launch::deferred : std::launch::async, start_crew,
                             run::resources_of(job), common_.memory_bytes())),
        batch_(job, job_path),
        journal_(state_folder(batch_)) {}

  Tally run() {
    check_job();
    for (const std::string& note : batch_.notes) events_.say("Note", note);
    const bool is_settled = !batch_.shares_choices || share_choices();
    Ledger ledger(batch_, journal_);
    find_work(ledger, is_settled);
    if (is_dry_run_) {
      for (const Index item : to_do_) {
        events_.say("To do", fmt::format("{} -> {}", batch_.label(item), batch_.short_name(batch_.output(item))));
      }
      return tally_;
    }
    try {
      if (!to_do_.empty()) work(ledger);
    } catch (const std::exception&) {
      try {
        summarise(ledger, false);
      } catch (const std::exception& also) {
        events_.say("Note", fmt::format("The summary is out of date: {}", also.what()));
      }
      throw;
    }
    summarise(ledger, !events_.cancelled());
    return tally_;
  }

 private:
  void check_job() {
    check_clashes(batch_);
    std::vector<formats::PlannedOutput> overviews{{state_folder(batch_) / unique_name()}};
    for (const auto& path : {batch_.summary, batch_.contact_sheet}) {
      if (path) overviews.push_back({*path});
    }
    formats::check_outputs(overviews);
    for (const Variant& variant : batch_.variants) {
      for (const config::Key& key : variant.config.schema().keys) {
        if (!key.takes(config::file_read) || variant.own_keys.contains(key.name)) continue;
        for (std::size_t entry = 0; entry < variant.config.values(key.name).size(); ++entry) {
          const auto path = variant.config.file(key.name, entry);
          if (!path) continue;
          // A file of another kind, such as a sampling schedule, is for the jobs to read.
          const bool is_image = formats::has_image_extension(run::split_part(*path).path);
          if (is_image || !fs::is_regular_file(*path)) common_.keep(variant.config, key.name, entry);
        }
      }
    }
  }

  Crew& crew() {
    if (!crew_) {
      crew_ = starting_.get();
      for (const std::string& note : crew_->notes) events_.say("Note", note);
    }
    return *crew_;
  }

  /// Whether every variant has its choice.
  bool share_choices() {
    bool is_settled = true;
    for (Index variant = 0; variant < std::ssize(batch_.variants); ++variant) {
      if (apply_stored_choice(batch_, variant)) continue;
      if (!is_dry_run_) {
        events_.say("Choosing", "the settings that all files share");
        store_choice(batch_, variant, common_, *crew().solvers.front(), {.cancelled = events_.cancelled});
      }
      if (!apply_stored_choice(batch_, variant)) is_settled = false;
    }
    return is_settled;
  }

  void find_work(Ledger& ledger, bool trusts_records) {
    statuses_.resize(batch_.size(), Status::pending);
    in_parallel(trusts_records ? batch_.size() : 0, [&](Index item) {
      if (events_.cancelled()) throw Cancelled();
      if (!shard_.owns(item)) return;
      const Status status = ledger.examine(item, is_dry_run_ ? Ledger::Depth::contents : Ledger::Depth::renew).status;
      if (status != Status::failed) statuses_[item] = status;
    });
    for (Index item = shard_.number; item < batch_.size(); item += shard_.count) {
      ++tally_.items;
      if (statuses_[item] == Status::pending) to_do_.push_back(item);
    }
    tally_.skipped = tally_.items - std::ssize(to_do_);
    const std::string part =
        shard_.count == 1 ? "" : fmt::format(", {} in shard {}/{}", tally_.items, shard_.number, shard_.count);
    events_.say("Items",
                fmt::format("{}{}: {} finished earlier, {} to do", batch_.size(), part, tally_.skipped, to_do_.size()));
    for (Index item = 0; item < batch_.size(); ++item) {
      if (statuses_[item] == Status::not_converged) name_unconverged(item);
    }
  }

  void name_unconverged(Index item) {
    ++tally_.not_converged;
    events_.say("Warning", batch_.label(item) + ": written, but not converged");
  }

  void work(Ledger& ledger) {
    std::set<Path> folders;
    for (const Index item : to_do_) {
      for (const auto& output : batch_.outputs(item)) folders.insert(output.path.parent_path());
    }
    remove_abandoned_files(folders);

    Worker worker(
        batch_, ledger, common_, crew(), {.cancelled = events_.cancelled},
        [this](Index item, const Result& result, std::span<const std::string> notes) { hear(item, result, notes); });
    events_.say("Devices", fmt::format("{}", fmt::join(crew().devices, ", ")));
    run_pipeline(std::ssize(to_do_), crew().staffing,
                 {.read = [&](Index number) { return worker.read(to_do_[number]); },
                  .solve = [&](int lane, Wave wave) { worker.solve(lane, wave); },
                  .write = [&](Parcel& parcel) { worker.write(parcel); },
                  .carry_on =
                      [&] {
                        const std::scoped_lock lock(mutex_);
                        events_.progress(tally_);
                        return !events_.cancelled();
                      }});
  }

  void hear(Index item, const Result& result, std::span<const std::string> notes) {
    const std::scoped_lock lock(mutex_);
    statuses_[item] = result.status;
    ++(result.status == Status::failed ? tally_.failed : tally_.written);
    if (result.status == Status::failed) events_.say("Failed", batch_.label(item) + ": " + result.message);
    if (result.status == Status::not_converged) name_unconverged(item);
    for (const std::string& note : notes) {
      const bool names_a_gpu = note.find("cuda:") != std::string::npos;
      if ((notes_said_.size() < most_notes_said || names_a_gpu) && notes_said_.insert(note).second) {
        events_.say("Note", batch_.label(item) + ": " + note);
      }
    }
  }

  /// Shards that end together may write in any order, so each looks afterwards whether it has missed another's end.
  void summarise(Ledger& ledger, bool with_sheet) {
    journal_.close();
    const bool is_sharded = shard_.count > 1;
    std::vector<Result> results(batch_.size());
    do {
      if (is_sharded) journal_.reload();
      in_parallel(batch_.size(), [&](Index item) {
        if (!shard_.owns(item)) {
          results[item] = ledger.examine(item, Ledger::Depth::stamps);
        } else if (statuses_[item] != Status::pending) {
          results[item] = ledger.recorded(item);
        }
      });
      formats::StagedOutputs outputs;
      if (batch_.summary) outputs.add(*batch_.summary, summary_table(batch_, results));
      if (batch_.contact_sheet && with_sheet) {
        const auto bytes = contact_sheet(batch_, results).encoded(batch_.contact_sheet->extension());
        outputs.add(*batch_.contact_sheet).write(0, std::as_bytes(std::span(bytes)));
      }
      outputs.commit();
    } while (is_sharded && journal_.is_behind());
    if (batch_.summary) events_.say("Wrote", *batch_.summary);
    if (batch_.contact_sheet && with_sheet) events_.say("Wrote", *batch_.contact_sheet);
  }

  Shard shard_;
  bool is_dry_run_;
  const Events& events_;
  run::Files common_;
  std::future<Crew> starting_;
  std::optional<Crew> crew_;
  Batch batch_;
  Journal journal_;
  std::vector<Index> to_do_;

  std::mutex mutex_;
  std::vector<Status> statuses_;  ///< of this shard's items; pending for the others
  Tally tally_;
  std::set<std::string> notes_said_;
};

}  // namespace

Tally run_batch(const config::Config& job, const Path& job_path, const Shard& shard, bool is_dry_run,
                const Events& events) {
  return Runner(job, job_path, shard, is_dry_run, events).run();
}

}  // namespace maxent::batch
