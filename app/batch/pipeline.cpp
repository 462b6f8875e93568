#include "app/batch/pipeline.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/device_error.hpp"
#include "solver/errors.hpp"

namespace maxent::batch {
namespace {

using Lock = std::unique_lock<std::mutex>;
using Parcels = std::vector<std::unique_ptr<Parcel>>;

class Queue {
 public:
  void push(std::unique_ptr<Parcel> parcel) {
    pixels_ += parcel->pixels;
    parcels_.push_back(std::move(parcel));
  }
  std::unique_ptr<Parcel> pop() {
    std::unique_ptr<Parcel> parcel = std::move(parcels_.front());
    parcels_.pop_front();
    pixels_ -= parcel->pixels;
    return parcel;
  }
  [[nodiscard]] Index size() const { return std::ssize(parcels_); }
  [[nodiscard]] Index pixels() const { return pixels_; }
  [[nodiscard]] Index largest() const { return (*std::ranges::max_element(parcels_, {}, &Parcel::pixels))->pixels; }
  [[nodiscard]] bool fills(const WaveSize& wave) const { return wave.is_reached(size(), pixels_); }

 private:
  std::deque<std::unique_ptr<Parcel>> parcels_;
  Index pixels_ = 0;
};

class Pipeline {
 public:
  Pipeline(Index count, const Staffing& staffing, const Stages& stages)
      : count_(count), staffing_(staffing), stages_(stages) {
    for (int lane = 0; lane < staffing.lanes; ++lane) lanes_.insert(lane);
  }

  void run() {
    {
      std::vector<std::jthread> threads;
      guarded([&] {
        const auto start = [&](auto work) { threads.emplace_back([this, work] { guarded(work); }); };
        for (int lane = 0; lane < staffing_.lanes; ++lane) start([this, lane] { solve(lane); });
        for (int thread = 0; thread < staffing_.file_threads; ++thread) {
          start([this] { read(); });
          start([this] { write(); });
        }
        watch();
      });
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Work>
  void guarded(const Work& work) {
    try {
      work();
    } catch (const Cancelled&) {
      stop(nullptr);
    } catch (...) {
      stop(std::current_exception());
    }
  }

  void stop(const std::exception_ptr& failure) {
    const Lock lock(mutex_);
    is_stopping_ = true;
    if (!failure_) failure_ = failure;
    wake_all();
  }

  void wake_all() {
    for (auto* sleepers : {&readers_, &solvers_, &writers_, &watcher_}) sleepers->notify_all();
  }

  [[nodiscard]] bool is_all_read() const { return next_ == count_ && loading_ == 0; }
  [[nodiscard]] bool is_all_solved() const {
    return solving_ == 0 && (is_stopping_ || (is_all_read() && ready_.size() == 0));
  }

  /// Items being read are taken to be as large as the last one. The first is read alone.
  [[nodiscard]] bool has_room() const {
    if (last_pixels_ == 0) return loading_ == 0;
    return !staffing_.wave.is_reached(ready_.size() + loading_, ready_.pixels() + loading_ * last_pixels_);
  }

  void read() {
    Lock lock(mutex_);
    while (true) {
      readers_.wait(lock, [&] { return is_stopping_ || next_ == count_ || has_room(); });
      if (is_stopping_ || next_ == count_) return;
      const Index number = next_++;
      ++loading_;
      if (has_room()) readers_.notify_one();
      lock.unlock();
      std::unique_ptr<Parcel> parcel = stages_.read(number);
      lock.lock();
      --loading_;
      if (parcel) {
        last_pixels_ = parcel->pixels;
        ready_.push(std::move(parcel));
      }
      if (ready_.fills(staffing_.wave)) solvers_.notify_all();
      if (is_all_read()) wake_all();
    }
  }

  [[nodiscard]] bool has_wave_for(int lane) const {
    if (ready_.size() == 0 || !(ready_.fills(staffing_.wave) || is_all_read())) return false;
    return lane == *lanes_.begin() || ready_.largest() <= staffing_.shared_lane_pixels;
  }

  Parcels take_wave() {
    Parcels wave;
    for (Index pixels = 0; ready_.size() > 0 && !staffing_.wave.is_reached(std::ssize(wave), pixels);) {
      pixels += wave.emplace_back(ready_.pop())->pixels;
    }
    return wave;
  }

  void solve(int lane) {
    Lock lock(mutex_);
    while (true) {
      solvers_.wait(lock, [&] { return is_stopping_ || is_all_solved() || has_wave_for(lane); });
      if (is_stopping_ || is_all_solved()) return;
      Parcels wave = take_wave();
      ++solving_;
      wake_all();
      lock.unlock();
      std::exception_ptr failure;
      bool is_device_failure = false;
      try {
        stages_.solve(lane, wave);
      } catch (const DeviceError&) {
        failure = std::current_exception();
        is_device_failure = true;
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (!failure) solvers_.wait(lock, [&] { return is_stopping_ || !solved_.fills(staffing_.wave); });
      for (auto& parcel : wave) (failure ? ready_ : solved_).push(std::move(parcel));
      --solving_;
      wake_all();
      if (!failure) continue;
      if (!is_device_failure || lanes_.size() == 1) std::rethrow_exception(failure);
      lanes_.erase(lane);
      return;
    }
  }

  void write() {
    Lock lock(mutex_);
    while (true) {
      writers_.wait(lock, [&] {
        // Writers hold about a wave, however many they are.
        if (solved_.size() > 0) return is_stopping_ || writing_pixels_ < staffing_.wave.most_pixels;
        return is_all_solved();
      });
      if (solved_.size() == 0) return;
      const bool was_full = solved_.fills(staffing_.wave);
      std::unique_ptr<Parcel> parcel = solved_.pop();
      const Index pixels = parcel->pixels;
      writing_pixels_ += pixels;
      if (was_full) solvers_.notify_all();
      lock.unlock();
      stages_.write(*parcel);
      parcel.reset();
      lock.lock();
      if (std::exchange(writing_pixels_, writing_pixels_ - pixels) >= staffing_.wave.most_pixels) writers_.notify_all();
      if (is_over()) wake_all();
    }
  }

  [[nodiscard]] bool is_over() const {
    return is_stopping_ || (is_all_solved() && solved_.size() == 0 && writing_pixels_ == 0);
  }

  void watch() {
    while (stages_.carry_on()) {
      Lock lock(mutex_);
      if (watcher_.wait_for(lock, std::chrono::milliseconds(100), [&] { return is_over(); })) return;
    }
    stop(nullptr);
  }

  const Index count_;
  const Staffing& staffing_;
  const Stages& stages_;

  std::mutex mutex_;
  std::condition_variable readers_, solvers_, writers_, watcher_;
  Index next_ = 0;
  Index loading_ = 0;
  Index last_pixels_ = 0;
  Queue ready_;
  std::set<int> lanes_;  ///< that have not failed
  int solving_ = 0;
  Queue solved_;
  Index writing_pixels_ = 0;
  bool is_stopping_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_pipeline(Index count, const Staffing& staffing, const Stages& stages) {
  Pipeline(count, staffing, stages).run();
}

}  // namespace maxent::batch
