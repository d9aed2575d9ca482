#include "runtime/native/job.h"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "runtime/native/cache.h"
#include "runtime/native/resources.h"

namespace systole::native {
namespace {

constexpr int64_t huge_page = int64_t{2} << 20;
/// A workspace up to this size is kept for the next call, which would otherwise spend longer on page faults than on
/// its work.
constexpr int64_t most_spare_bytes = int64_t{64} << 20;

/// The first cache line of an allocation; the workspace follows it.
struct alignas(cache_line) Block {
  int64_t bytes;
};

std::atomic<Block*> spare_block = nullptr;

Block* allocate(int64_t bytes) {
  Block* spare = spare_block.exchange(nullptr);
  if (spare != nullptr && spare->bytes >= bytes) return spare;
  std::free(spare);
  if (bytes > INT64_MAX / 2) return nullptr;

  const int64_t alignment = bytes >= huge_page / 4 ? huge_page : cache_line;
  const int64_t total = (bytes + cache_line + alignment - 1) / alignment * alignment;
  auto* block = static_cast<Block*>(std::aligned_alloc(alignment, total));
  if (block == nullptr) return nullptr;
  if (alignment == huge_page) madvise(block, total, MADV_HUGEPAGE);
  block->bytes = total - cache_line;
  return block;
}

void release(Block* block) { std::free(block->bytes <= most_spare_bytes ? spare_block.exchange(block) : block); }

[[gnu::destructor]] void free_spare_block() { std::free(spare_block.exchange(nullptr)); }

bool overlap(const Call& call, int64_t first, int64_t second) {
  const auto start = [&](int64_t array) { return reinterpret_cast<uintptr_t>(call.arrays[array]); };
  const auto end = [&](int64_t array) { return start(array) + call.bytes[array]; };
  return std::max(start(first), start(second)) < std::min(end(first), end(second));
}

}  // namespace

int default_threads(Neighbours neighbours) {
  const char* setting = std::getenv("SYSTOLE_THREADS");
  long threads = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  if (threads <= 0) {
    const double quota = std::min<double>(std::ceil(cpu_quota()), INT32_MAX);
    threads = std::min(allowed_cores() / neighbours.on_cores, static_cast<int>(quota) / neighbours.on_machine);
  }
  return static_cast<int>(std::clamp<long>(threads, 1, limits::threads));
}

JobStatus run_job(Job& job, Tier tier, const int64_t* sizes, void* const* arrays) {
  job.status = JobStatus::Ok;
  Block* block = allocate(tier.workspace(sizes, job.threads));
  if (block == nullptr) return JobStatus::NoMemory;
  tier.compute(&job, job.threads, sizes, arrays, block + 1);
  release(block);
  return job.status;
}

JobStatus systole_call(const Call* call) {
  if (!processor_has(call->extensions)) return JobStatus::OlderProcessor;
  if (std::count(call->bytes, call->bytes + call->array_count, INT64_MAX) > 0) return JobStatus::NoMemory;
  for (int64_t output = call->input_count; output < call->array_count; ++output) {
    for (int64_t other = 0; other < output; ++other) {
      if (overlap(*call, output, other)) return JobStatus::Overlap;
    }
  }
  Job job{.threads = default_threads()};
  for (int64_t tier = 0;; ++tier) {
    const JobStatus status = run_job(job, call->tiers[tier], call->sizes, call->arrays);
    if (!is_for_next_tier(status) || tier + 1 == call->tier_count) return status;
  }
}

bool systole_stopped(Job* job) {
  if (job->interrupt != nullptr && job->interrupt->load(std::memory_order_relaxed)) {
    job->status = JobStatus::Interrupted;
  }
  return job->status.load(std::memory_order_relaxed) != JobStatus::Ok;
}

void systole_fail(Job* job, JobStatus status, const int64_t* evidence, int64_t count) {
  JobStatus before = JobStatus::Ok;
  if (job->status.compare_exchange_strong(before, status)) std::copy_n(evidence, count, job->evidence.begin());
}

}  // namespace systole::native
