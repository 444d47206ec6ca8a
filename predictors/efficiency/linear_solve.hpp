// Keeps Eigen, which is slow to compile, out of the files that only solve a linear system.
#pragma once

#include <vector>

namespace kernelsight {

/// Solves A x = b for a symmetric positive-definite A, of which only entries [i * n + j] with j <= i are read.
/// Gives zeros if A is not positive definite.
std::vector<double> solve_positive_definite(std::vector<double> matrix, std::vector<double> right_side);
/// The inverse of such a matrix.
std::vector<double> invert_positive_definite(std::vector<double> matrix);

}  // namespace kernelsight
