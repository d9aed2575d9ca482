// Smooths a signal with the function that Systole makes of moving_average.sys.
#include <iostream>
#include <vector>

#include "moving_average.h"

int main() {
  const std::vector<double> samples = {1, 3, 2, 6, 9, 7, 4};
  std::vector<double> means(samples.size() - 3);
  if (moving_average(samples.size(), samples.data(), means.data()) != 0) return 1;
  for (const double mean : means) std::cout << mean << '\n';
}
