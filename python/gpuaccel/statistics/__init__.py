"""Deviations, quantiles, moving averages and price filters. See docs/statistics.md."""
