#include "validation/calibration/solver.hpp"

#include <algorithm>
#include <cmath>

#include "predictors/efficiency/least_squares.hpp"
#include "validation/calibration/priors.hpp"
#include "validation/calibration/response.hpp"

namespace kernelsight {
namespace {

constexpr double kOutlier = 4;  // times the noise
constexpr double kLeastGain = 3e-3;
constexpr double kNegligibleFactor = 0.002;

struct Unknown {
  const HostPrior* prior;
  HostTraits when;
  double spread;
};

class Problem {
 public:
  Problem(const std::vector<const Response*>& responses, const HostCalibration& base) {
    std::map<std::pair<const HostPrior*, HostTraits>, std::size_t> numbers;
    for (const Response* response : responses) {
      Term& term = terms_.emplace_back();
      term.response = response;
      base.apply(response->traits, term.base);
      for (const Curve& curve : response->curves) {
        std::vector<std::size_t>& indices = term.unknowns.emplace_back();
        for (const Level& level : curve.prior->levels) {
          HostTraits when;
          for (const std::string& trait : level.traits) {
            when[trait] = response->traits.at(trait);
          }
          const auto [entry, is_new] = numbers.emplace(std::pair(curve.prior, when), size());
          if (is_new) {
            unknowns_.push_back({curve.prior, when, level.spread});
          }
          indices.push_back(entry->second);
        }
      }
    }
  }

  std::size_t size() const { return unknowns_.size(); }

  least_squares::Fit fit() const {
    std::vector<least_squares::Unknown> logs(size());
    for (std::size_t index = 0; index < size(); ++index) {
      logs[index].spread = unknowns_[index].spread;
    }
    const auto model = [this](const std::vector<double>& u) {
      std::vector<least_squares::Residual> residuals;
      for (const Term& term : terms_) {
        add_term(term, u, residuals);
      }
      return residuals;
    };
    return least_squares::minimise(logs, model, {.least_gain = kLeastGain});
  }

  void multiply_into(const std::vector<double>& u, HostCalibration& calibration) const {
    for (std::size_t index = 0; index < size(); ++index) {
      const Unknown& unknown = unknowns_[index];
      const std::string name(unknown.prior->spec().name);
      if (unknown.when.empty()) {
        calibration.constants.at(name) *= std::exp(u[index]);
        continue;
      }
      std::vector<HostAdjustment>& all = calibration.adjustments;
      auto group =
          std::find_if(all.begin(), all.end(), [&](const HostAdjustment& a) { return a.when == unknown.when; });
      if (group == all.end()) {
        group = all.insert(all.end(), {unknown.when, {}});
      }
      if (std::abs(u[index]) > kNegligibleFactor) {
        group->factors.emplace(name, 1).first->second *= std::exp(u[index]);
      }
    }
  }

  NamedValues spreads(const std::vector<double>& covariance) const {
    std::map<const HostPrior*, std::pair<double, int>> sums;
    for (const Term& term : terms_) {
      for (std::size_t curve = 0; curve < term.unknowns.size(); ++curve) {
        double variance = 0;
        for (const std::size_t row : term.unknowns[curve]) {
          for (const std::size_t column : term.unknowns[curve]) {
            variance += covariance.at(row * size() + column);
          }
        }
        auto& [sum, count] = sums[term.response->curves[curve].prior];
        sum += std::sqrt(variance);
        ++count;
      }
    }
    NamedValues spreads;
    for (const auto& [prior, sum] : sums) {
      spreads.emplace(prior->spec().name, sum.first / sum.second);
    }
    return spreads;
  }

  std::vector<double> prior_covariance() const {
    std::vector<double> covariance(size() * size());
    for (std::size_t index = 0; index < size(); ++index) {
      covariance[index * size() + index] = std::pow(unknowns_[index].spread, 2);
    }
    return covariance;
  }

 private:
  struct Term {
    const Response* response = nullptr;
    HostConstants base;
    std::vector<std::vector<std::size_t>> unknowns;  // by curve
  };

  static void add_term(const Term& term, const std::vector<double>& u,
                       std::vector<least_squares::Residual>& residuals) {
    const Response& response = *term.response;
    const std::size_t count = response.curves.size();
    HostConstants host = term.base;
    std::vector<double> values(count);
    for (std::size_t curve = 0; curve < count; ++curve) {
      const HostPrior& prior = *response.curves[curve].prior;
      double sum = 0;
      for (const std::size_t index : term.unknowns[curve]) {
        sum += u[index];
      }
      values[curve] = host.*prior.member = prior.spec().clamp(term.base.*prior.member * std::exp(sum));
    }
    std::vector<double> slopes;
    for (std::size_t index = 0; index < response.observations.size(); ++index) {
      const Observation& observation = response.observations[index];
      const double predicted = response.predict(index, host, slopes);
      residuals.push_back({std::log(predicted / observation.measured) / observation.noise,
                           {.weight = observation.weight, .knee = 1, .outlier = kOutlier}});
      for (std::size_t curve = 0; curve < count; ++curve) {
        const double slope = slopes[curve] * values[curve] / (predicted * observation.noise);
        for (std::size_t level = 0; level < term.unknowns[curve].size() && slope != 0; ++level) {
          residuals.back().slopes.push_back({term.unknowns[curve][level], slope});
        }
      }
    }
  }

  std::vector<Unknown> unknowns_;
  std::vector<Term> terms_;
};

}  // namespace

Solution solve(const std::vector<const Response*>& responses, const HostCalibration& base) {
  const Problem problem(responses, base);
  const least_squares::Fit fit = problem.fit();
  Solution solution{base, problem.spreads(problem.prior_covariance()), problem.spreads(fit.covariance())};
  problem.multiply_into(fit.values, solution.calibration);
  return solution;
}

}  // namespace kernelsight
