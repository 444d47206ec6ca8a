# The acceptance of MTP drafts on random prompts, written by validation/fit_acceptance.py.
# 25 configurations. With each left out of the fit, its tokens a step are off by 7.2% (median) and 18.0% at most.
format_version: 1
acceptance_rate: 0.781
later_acceptance_rate: 0.548
