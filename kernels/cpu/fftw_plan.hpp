// An FFTW plan with an owner. FFTW's planner is not thread-safe, so plans are made and destroyed under one lock.
#pragma once

#include <fftw3.h>

#include <memory>
#include <mutex>
#include <stdexcept>

#include "kernels/step.hpp"

namespace maxent::cpu {

inline std::mutex& planner_lock() {
  static std::mutex lock;
  return lock;
}

struct DestroyPlan {
  void operator()(fftwf_plan plan) const {
    const std::lock_guard guard(planner_lock());
    fftwf_destroy_plan(plan);
  }
};

using FftwPlan = std::unique_ptr<fftwf_plan_s, DestroyPlan>;

/// `planner(flags)` calls FFTW. Plans are estimated, not measured: measured plans can change the bits between runs.
template <class Planner>
FftwPlan make_plan(Planner planner) {
  const std::lock_guard guard(planner_lock());
  fftwf_plan plan = planner(FFTW_ESTIMATE);
  if (plan == nullptr) throw std::runtime_error("FFTW could not plan a transform");
  return FftwPlan(plan);
}

inline fftwf_complex* as_fftw(Complex* values) { return reinterpret_cast<fftwf_complex*>(values); }

}  // namespace maxent::cpu
