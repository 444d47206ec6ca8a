#include "predictors/efficiency/linear_solve.hpp"

#include <Eigen/Cholesky>
#include <cmath>

namespace kernelsight {

std::vector<double> solve_positive_definite(std::vector<double> matrix, std::vector<double> right_side) {
  const auto size = static_cast<Eigen::Index>(right_side.size());
  Eigen::Map<Eigen::VectorXd> solution(right_side.data(), size);
  const Eigen::LLT<Eigen::MatrixXd, Eigen::Upper> factors(Eigen::Map<Eigen::MatrixXd>(matrix.data(), size, size));
  if (factors.info() == Eigen::Success)
    solution = factors.solve(Eigen::VectorXd(solution));
  else
    solution.setZero();
  return right_side;
}

std::vector<double> invert_positive_definite(std::vector<double> matrix) {
  const auto size = static_cast<Eigen::Index>(std::lround(std::sqrt(matrix.size())));
  Eigen::Map<Eigen::MatrixXd> inverse(matrix.data(), size, size);
  const Eigen::LLT<Eigen::MatrixXd, Eigen::Upper> factors(inverse);
  inverse.setIdentity();
  factors.solveInPlace(inverse);
  return matrix;
}

}  // namespace kernelsight
