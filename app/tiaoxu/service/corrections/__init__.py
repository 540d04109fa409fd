"""The terms and sentences that editors save for the whole team.

The database holds them, each server's `Ledger` follows it, and each worker gets the changes.
"""
