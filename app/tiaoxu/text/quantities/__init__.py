"""Amounts, shares, dates, times and numbered things: read by value, and written in English."""
