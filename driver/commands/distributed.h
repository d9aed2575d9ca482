// run --distributed
#pragma once

#include "driver/job.h"

namespace systole {

/// Runs this process's share of the job, as one of the ranks that mpirun started. Only rank 0 prints results.
void run_distributed(Job& job);

}  // namespace systole
